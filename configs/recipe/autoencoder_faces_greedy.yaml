# @package _global_
model:
  hidden: [1000, 500, 30]  # the paper's [2000, 1000, 500, 30] takes far longer to pass PCA
trainer:
  pretrain:
    epochs: 1
    batch_size: 200
    optimizer:
      _target_: torch.optim.Adam  # departs from the paper, and gets further in few epochs
    lr: 0.003
    code_lr: 0.003
    weight_decay: 0
  finetune:
    epochs: 20
    batch_size: 250
    lr: 0.002
    weight_decay: 0.3
augment:  # departs from the paper: without it the net learns the 27 training faces by heart
  shift: 1.5
  mirror: true
  elastic: 15
  interpolation: nearest
