# @package _global_
# The MNIST recipe, unchanged.
defaults: [autoencoder_mnist_greedy]
