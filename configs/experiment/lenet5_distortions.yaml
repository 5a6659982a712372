# @package _global_
# LeNet-5 on distorted digits.
defaults:
  - override /model: lenet5
  - override /dataset: mnist
  - _self_

model:
  input_dropout: 0
  dropout: 0
trainer:
  epochs: 40
  lr: 0.008
  weight_decay: 0.05
augment:  # the paper names the first four, without their amounts
  shift: 1.5
  scale: 0.1
  squeeze: 0.1
  shear: 0.1
  rotate: 8
  elastic: 18
