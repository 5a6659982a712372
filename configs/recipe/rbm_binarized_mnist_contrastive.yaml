# @package _global_
trainer:
  epochs: 50
  gibbs_steps: 10
  persistent: true
  centred: true
  optimizer:
    _target_: torch.optim.AdamW
    eps: 0.001  # so that the tiny gradients of pixels that are almost never on stay small
  lr: 0.01
  weight_decay: 0.02
