# @package _global_
# The default DBM, for longer and with longer chains.
defaults:
  - override /model: dbm
  - override /dataset: binarized_mnist
  - _self_

trainer:
  epochs: 170
  batch_size: 200
  gibbs_steps: 10
  weight_decay: 0.01
