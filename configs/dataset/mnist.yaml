# 70,000 handwritten digits of 28x28 pixels (download).
_target_: dlzoo.data.mnist
has: [images, sequences, targets, classes]
val_size: 5000
binarize: none  # or threshold, sampled
mirrors:
  - https://ossci-datasets.s3.amazonaws.com/mnist
labels: null  # keep the labels of only this many examples, and leave the others unlabelled
folds: null  # for cross-validation, how many
fold: 0  # which of them is the test split, from 0
seed: 0  # of the folds, and of the labels that are kept
