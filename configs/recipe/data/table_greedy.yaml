# @package _global_
trainer:
  pretrain:  # Adam, since no one rate of SGD suits all data
    updates: 1000
    base_rates: true
    batch_size: auto
    optimizer:
      _target_: torch.optim.AdamW
    lr: 0.003
    code_lr: 0.003
    initial_momentum_epochs: 0
    weight_decay: 0.01
  finetune:
    updates: 3000
    batch_size: auto
    lr: 0.01
    weight_decay: 0.01
    patience: 100
    watch: nll
