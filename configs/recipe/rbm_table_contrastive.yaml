# @package _global_
model:
  init_std: 0.1  # from smaller weights, the hidden units are slow to wake
  init_gain: 1
trainer:  # for likelihood; chosen on validation data, and on the tuning tables of experiments/gaps.py
  updates: 2000
  gibbs_steps: 10
  persistent: true
  jumps: true
  centred: auto
  optimizer:
    _target_: torch.optim.AdamW
    eps: 0.001  # so that the tiny gradients of rare states stay small
  lr: 0.01
  schedule: cosine
  momentum: 0.9
  initial_momentum_epochs: 0
  weight_decay: 0.02
  patience: 100
  tolerance: 0.01  # nats; a later epoch has a lower rate, and so less noise in its weights
