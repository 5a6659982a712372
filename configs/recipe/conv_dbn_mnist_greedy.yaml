# @package _global_
# Departs from Lee et al. 2009, whose filters are larger and stay fixed under an SVM.
model:
  kernels: 5
  dropout: 0.1
dataset:
  val_size: 1000  # enough to watch; hold out more to compare settings
trainer:
  pretrain:
    epochs: 1
  finetune:
    epochs: 10
    adversarial: 1.0
    clean: false
