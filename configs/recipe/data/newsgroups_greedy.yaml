# @package _global_
trainer:
  pretrain:
    epochs: 20
    optimizer:
      _target_: torch.optim.Adam  # rare words need larger steps than common ones
    lr: 0.003
    code_lr: 0.003
  finetune:
    epochs: 10
    lr: 0.001
