# @package _global_
trainer:
  epochs: 6
  lr: 0.01
  weight_decay: 0.05
  label_smoothing: 0.1
