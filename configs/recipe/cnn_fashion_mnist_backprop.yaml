# @package _global_
# The MNIST recipe, unchanged.
defaults: [cnn_mnist_backprop]
