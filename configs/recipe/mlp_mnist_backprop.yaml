# @package _global_
model:
  hidden: [500, 300]
  input_dropout: 0.2
  dropout: 0.05
dataset:
  val_size: 2000
trainer:
  epochs: 60
  batch_size: 250
  lr: 0.002
  weight_decay: 0.1
  label_smoothing: 0.1
