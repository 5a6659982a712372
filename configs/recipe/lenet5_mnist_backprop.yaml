# @package _global_
trainer:
  epochs: 20  # as in the paper, whose optimizer was diagonal Levenberg-Marquardt on single examples
  batch_size: 64
  lr: 0.004
