# @package _global_
# LeNet-5 with the paper's distortions: shift, scale, squeeze and shear.
defaults:
  - override /model: lenet5
  - override /dataset: mnist
  - _self_

trainer:
  epochs: 35
  batch_size: 128
  lr: 0.005
augment:  # the paper gives the kinds, but not the amounts
  shift: 1.5
  scale: 0.1
  squeeze: 0.1
  shear: 0.2
