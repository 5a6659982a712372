# @package _global_
model:
  hidden: [500, 250, 125, 10]  # Hinton & Salakhutdinov 2006
  input_dropout: 0.3  # departs from the paper, which had 40 times the documents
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
