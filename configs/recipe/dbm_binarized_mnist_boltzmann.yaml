# @package _global_
dataset:
  train_on: sampled  # as in the paper, the pixels are drawn anew at each use
trainer:
  epochs: 60
