# @package _global_
model:
  hidden: [128, 128, 128]  # for 64 pixels and 1,221 examples
  input_dropout: 0.1
trainer:
  pretrain:
    epochs: 50
    batch_size: 64
    lr: 0.01
  finetune:
    epochs: 60
    batch_size: 64
    lr: 0.01
    label_smoothing: 0.1
