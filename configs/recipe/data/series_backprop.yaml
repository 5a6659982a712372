# @package _global_
model:
  hidden: [64]
trainer:
  batch_size: 32
  lr: 0.005
  patience: 50
