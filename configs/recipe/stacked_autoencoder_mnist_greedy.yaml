# @package _global_
model:
  input_dropout: 0.3
dataset:
  val_size: 2000  # enough to watch; hold out more to compare settings
trainer:
  pretrain:
    epochs: 10
    batch_size: 250
    lr: 0.005
  finetune:
    epochs: 40
    batch_size: 250
    lr: 0.0015
    label_smoothing: 0.2
