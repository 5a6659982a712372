# @package _global_
model:
  input_dropout: 0.3
dataset:
  val_size: 2000  # enough to watch; hold out more to compare settings
trainer:
  pretrain:
    epochs: 8  # the papers took 30 to 50; a falling rate needs fewer
  finetune:
    epochs: 40
    batch_size: 250
    lr: 0.0015  # much higher rates wash the pretrained features out
    label_smoothing: 0.2
