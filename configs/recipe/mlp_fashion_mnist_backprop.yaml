# @package _global_
# The MNIST recipe, unchanged.
defaults: [mlp_mnist_backprop]
