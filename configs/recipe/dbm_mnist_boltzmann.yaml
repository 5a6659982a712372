# @package _global_
# For the classifier. Departs from the paper: fine-tuning learns from adversarial copies.
dataset:
  val_size: 1000  # enough to watch; hold out more to compare settings
model:
  input_dropout: 0.1
trainer:
  pretrain:
    epochs: 3
  epochs: 10
  batch_size: 100
  lr: 0.003
  upper_scale: 0.1
  finetune:
    epochs: 16
    batch_size: 250
    adversarial: 1.5
    clean: false
