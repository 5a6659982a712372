# @package _global_
# The LSTM's recipe, unchanged.
defaults: [lstm_mnist_backprop]
