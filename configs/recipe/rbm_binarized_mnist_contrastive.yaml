# @package _global_
trainer:
  epochs: 50
  gibbs_steps: 10
  persistent: true
  centred: true
  optimizer:
    _target_: torch.optim.AdamW
  lr: 0.007
  weight_decay: 0.02
