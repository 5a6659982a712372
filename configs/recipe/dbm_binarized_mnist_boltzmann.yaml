# @package _global_
dataset:
  train_on: sampled  # as in the paper, the pixels are drawn anew at each use
trainer:
  epochs: 50
  batch_size: 100
  mean_field_steps: 2
