# @package _global_
# The best CNN here within LeNet-5's size, on distorted digits.
defaults:
  - override /model: cnn
  - override /dataset: mnist
  - _self_

model:
  channels: [16, 32, 48, 64]
  kernels: [5, 3, 3, 3]
  pools: [2, 1, 2, 2]
  hidden: []
trainer:
  epochs: 24
augment:
  shift: 2
  rotate: 10
  scale: 0.1
  shear: 0.1
  elastic: 15
