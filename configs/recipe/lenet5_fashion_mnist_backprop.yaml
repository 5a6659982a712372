# @package _global_
# The MNIST recipe, unchanged.
defaults: [lenet5_mnist_backprop]
