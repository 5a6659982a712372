# @package _global_
model:
  hidden: [256]
  dropout: 0.1
  recurrent_dropout: 0.1
trainer:
  batch_size: 32
  lr: 0.005
  base_rates: true
  restart: 0.05  # a prompt starts from a zero state too
  weight_decay: 0.1
  patience: 10  # a short text is soon learnt by heart
