# @package _global_
model:
  hidden: [400, 200, 100, 50, 25, 6]  # Hinton & Salakhutdinov 2006
trainer:
  pretrain:
    epochs: 20
    optimizer:
      _target_: torch.optim.Adam  # departs from the paper, and gets further in few epochs
    lr: 0.01
    code_lr: 0.01
    weight_decay: 0
  finetune:
    epochs: 250
    batch_size: 200
    lr: 0.02
    clip: 20
    weight_decay: 0.04
