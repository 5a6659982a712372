# @package _global_
model:
  hidden: [32]
  embedding: 8
  forget_bias: 2  # of the gated cells
  recurrent_dropout: 0.1
trainer:
  epochs: 300
  batch_size: 16
  lr: 0.01
  weight_decay: 0.3  # or the 256 strings are learnt by heart
