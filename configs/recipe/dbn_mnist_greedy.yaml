# @package _global_
# Departs from the 2006 paper: fine-tuning learns from adversarial copies of the images.
# Like dropout, they know nothing of how the pixels are arranged.
model:
  input_dropout: 0.1  # more noise did worse on validation data
dataset:
  val_size: 1000  # enough to watch; hold out more to compare settings
trainer:
  pretrain:
    epochs: 4  # the papers took 30 to 50; a falling rate needs fewer
  finetune:
    epochs: 16
    batch_size: 250
    lr: 0.005
    adversarial: 1.5
    clean: false
