# @package _global_
# The 2006 autoencoder from random weights, fine-tuned as the default run is.
defaults:
  - override /model: autoencoder
  - override /dataset: mnist
  - override /trainer: backprop
  - _self_

trainer:
  epochs: 60
  batch_size: 250
  lr: 0.01
  weight_decay: 0.05
