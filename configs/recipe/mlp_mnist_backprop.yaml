# @package _global_
model:
  hidden: [500, 300]
  input_dropout: 0.2
  dropout: 0.1
trainer:
  epochs: 25
  weight_decay: 0.05
  label_smoothing: 0.1
