# @package _global_
model:
  init_std: 0.5  # without pretraining, small weights never leave the plateau
