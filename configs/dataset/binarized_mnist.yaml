# MNIST in the one random binarisation on which likelihoods are published (download).
_target_: dlzoo.data.binarized_mnist
has: [images]
val_size: 2000
train_on: fixed  # or sampled: MNIST's grey training images, binarised anew at each use
mirrors:
  - https://raw.githubusercontent.com/gpapamak/distilling_intractable_generative_models/eeac81861ee1c89cf254fd302303363bebfb1a27/outdir/randomly_binarized_mnist.mat
grey_mirrors:
  - https://ossci-datasets.s3.amazonaws.com/mnist
folds: null  # for cross-validation, how many
fold: 0  # which of them is the test split, from 0
seed: 0  # of the folds
