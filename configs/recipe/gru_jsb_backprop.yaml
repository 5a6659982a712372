# @package _global_
model:  # 22,852 parameters
  hidden: [58]
  embedding: 28
