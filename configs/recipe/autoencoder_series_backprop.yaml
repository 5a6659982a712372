# @package _global_
# As for the autoencoder.
defaults: [autoencoder_series_greedy]
