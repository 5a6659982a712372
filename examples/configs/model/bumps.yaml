# @package _global_
# A radial basis function network.
defaults: [/trainer: backprop, _self_]

model:
  _target_: spirals.Bumps
  bumps: 60
trainer:
  lr: 0.03
