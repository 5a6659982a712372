# @package _global_
# For the classifier. Departs from the paper: fine-tuning learns from adversarial copies.
dataset:
  val_size: 1000  # enough to watch; hold out more to compare settings
model:
  input_dropout: 0.1
  dropout: 0.1
trainer:
  pretrain:
    epochs: 6
  epochs: 2  # longer joint training made the top layer idle, and the classifier no better
  batch_size: 100
  mean_field_steps: 10
  lr: 0.0003
  upper_scale: 0.3
  finetune:
    epochs: 36
    batch_size: 250
    adversarial: 1.5
    clean: false
