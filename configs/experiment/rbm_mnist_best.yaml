# @package _global_
# The best RBM of 500 hidden units here, trained on ever new binarisations of the grey digits.
defaults:
  - override /model: rbm
  - override /dataset: binarized_mnist
  - _self_

dataset:
  train_on: sampled
trainer:
  epochs: 150
  batch_size: 200
  gibbs_steps: 15
  lr: 0.011
  weight_decay: 0.01
