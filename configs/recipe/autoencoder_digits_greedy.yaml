# @package _global_
model:
  hidden: [128, 64, 8]  # for 64 pixels and 1,221 examples
trainer:
  pretrain:
    epochs: 30
    batch_size: 20
  finetune:
    lr: 0.01
    weight_decay: 0.1
