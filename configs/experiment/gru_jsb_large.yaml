# @package _global_
# The chorales with a GRU of under 300,000 parameters.
defaults:
  - override /model: gru
  - override /dataset: jsb
  - _self_

model:
  hidden: [240]
  embedding: null
  input_dropout: 0.15
  dropout: 0.3
  recurrent_dropout: 0.5
trainer:
  epochs: 80
  lr: 0.01
  weight_decay: 0.1
