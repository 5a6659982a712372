# 1,797 digits of 8x8 pixels, bundled with scikit-learn.
_target_: dlzoo.data.digits
has: [images, sequences, targets, classes]
val_size: 0.15
binarize: none  # or threshold, sampled
labels: null  # keep the labels of only this many examples, and leave the others unlabelled
folds: null  # for cross-validation, how many
fold: 0  # which of them is the test split, from 0
seed: 0  # of the folds, and of the labels that are kept
