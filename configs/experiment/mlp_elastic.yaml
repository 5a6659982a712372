# @package _global_
# An MLP on elastically distorted digits, after Simard et al. 2003.
defaults:
  - override /model: mlp
  - override /dataset: mnist
  - _self_

model:
  input_dropout: 0
  dropout: 0
dataset:
  val_size: 5000
trainer:
  epochs: 70
  batch_size: 250
  lr: 0.003
  weight_decay: 0.05
augment:
  elastic: 28  # Simard's 34 underfits in so few epochs
  shift: 1
  rotate: 8
  scale: 0.08
