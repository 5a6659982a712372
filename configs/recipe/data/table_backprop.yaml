# @package _global_
trainer:
  updates: 3000
  batch_size: auto
  lr: 0.003
  weight_decay: 0.1
  patience: 60
  watch: nll
