# @package _global_
trainer:
  batch_size: 32
  lr: 0.005
  patience: 50
