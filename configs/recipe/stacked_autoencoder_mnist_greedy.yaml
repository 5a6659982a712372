# @package _global_
model:
  input_dropout: 0.25
trainer:
  pretrain:
    epochs: 10
    batch_size: 250
    lr: 0.005
  finetune:
    epochs: 25
    batch_size: 250
    lr: 0.001
    label_smoothing: 0.1
