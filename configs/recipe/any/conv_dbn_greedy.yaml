# @package _global_
trainer:
  pretrain:
    updates: 1000
    optimizer:
      _target_: torch.optim.AdamW
    lr: 0.01
    weight_decay: 0.01
    base_rates: true
    sparsity: 0.02
  finetune:
    lr: 0.005
