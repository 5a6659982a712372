# @package _global_
# The MNIST recipe, unchanged.
defaults: [dbn_mnist_up_down]
