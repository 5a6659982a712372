# 28x28 images of curves through three random points (generated).
_target_: dlzoo.data.curves
has: [images]
size: 22000  # 20,000 train, as in the 2006 paper
val_size: 2000
binarize: none  # or threshold, sampled
test_size: 10000
seed: 0
folds: null  # for cross-validation, how many
fold: 0  # which of them is the test split, from 0
