# @package _global_
model:
  input_dropout: 0.2
trainer:
  pretrain:
    epochs: 10  # the papers took 30 to 50; a decaying rate needs fewer
  finetune:
    epochs: 20
    lr: 0.0015
    label_smoothing: 0.1
