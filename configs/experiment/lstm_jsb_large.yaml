# @package _global_
# The chorales with an LSTM of under 300,000 parameters.
defaults:
  - override /model: lstm
  - override /dataset: jsb
  - _self_

model:
  hidden: [200]
  embedding: null
  input_dropout: 0.15
  dropout: 0.3
  recurrent_dropout: 0.5
trainer:
  epochs: 80
  lr: 0.01
  weight_decay: 0.1
