# @package _global_
# The default CNN, trained only until it passes 99%.
defaults:
  - override /model: cnn
  - override /dataset: mnist
  - _self_

trainer:
  epochs: 1
  batch_size: 100
