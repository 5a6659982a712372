# @package _global_
model:
  input_dropout: 0.25
trainer:
  pretrain:
    epochs: 10  # the papers took 30 to 50; a falling rate needs fewer
  finetune:
    epochs: 25
    batch_size: 250
    lr: 0.001  # higher rates wash the pretrained features out
    label_smoothing: 0.1
