# @package _global_
# A DBM that starts as in Salakhutdinov & Hinton 2009, from RBMs with doubled inputs.
defaults:
  - override /model: dbm
  - override /dataset: binarized_mnist
  - _self_

trainer:
  pretrain:
    epochs: 3  # the paper took 100 and 200
  epochs: 10
  lr: 0.003
  warmup: 0.05
  upper_scale: 0.1
  mean_field_steps: 5
