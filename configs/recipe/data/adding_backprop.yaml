# @package _global_
model:
  hidden: [16]
  forget_bias: 4  # of the gated cells; an untrained one then remembers about 50 steps
trainer:
  epochs: 8
  batch_size: 64
  lr: 0.02
  weight_decay: 0
