# @package _global_
model:
  hidden: [16]
  embedding: 8
  forget_bias: 3  # of the gated cells
trainer:
  epochs: 200
  batch_size: 16
  lr: 0.02
  weight_decay: 0.2  # or the 256 strings are learnt by heart
