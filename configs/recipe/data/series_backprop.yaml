# @package _global_
model:
  hidden: [64]
trainer:
  batch_size: 32
  lr: 0.005
  weight_decay: 0.1
  patience: 50
