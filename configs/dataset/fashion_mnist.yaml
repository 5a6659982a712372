# 70,000 garments in MNIST's format (download).
_target_: dlzoo.data.fashion_mnist
has: [images, sequences, targets, classes]
val_size: 5000
binarize: none  # or threshold, sampled
mirrors:
  - https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion
  - http://fashion-mnist.s3-website.eu-central-1.amazonaws.com
labels: null  # keep the labels of only this many examples, and leave the others unlabelled
folds: null  # for cross-validation, how many
fold: 0  # which of them is the test split, from 0
seed: 0  # of the folds, and of the labels that are kept
