# @package _global_
model:
  input_dropout: 0.2  # more noise, here or in the hidden layers, did no better on validation data
dataset:
  val_size: 1000  # enough to watch; hold out more to compare settings
trainer:
  pretrain:
    epochs: 10  # the papers took 30 to 50; a falling rate needs fewer
  finetune:
    epochs: 20
    batch_size: 250
    lr: 0.002  # much higher rates wash the pretrained features out
    label_smoothing: 0.1
