# @package _global_
# The MNIST recipe, unchanged.
defaults: [stacked_autoencoder_mnist_greedy]
