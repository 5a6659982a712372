# @package _global_
trainer:
  pretrain:  # by backpropagation, so gibbs_steps, persistent and code_lr do nothing
    batch_size: 128
    lr: 0.003
    optimizer:
      _target_: torch.optim.AdamW
    initial_momentum_epochs: 0
    warmup: 0.03
    weight_decay: 0.01
