# @package _global_
model:  # 22,852 parameters
  hidden: [58]
  embedding: 28
trainer:
  lr: 0.01
  weight_decay: 0.1
