# @package _global_
trainer:
  lr: 0.005  # the gated cells' rate is too high for it
