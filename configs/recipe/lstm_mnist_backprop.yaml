# @package _global_
model:
  hidden: [160]
  input_dropout: 0.1
  dropout: 0.1
trainer:
  epochs: 12
  lr: 0.006
  weight_decay: 0.1
  label_smoothing: 0.1
