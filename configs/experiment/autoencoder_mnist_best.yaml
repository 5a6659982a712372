# @package _global_
# The 2006 autoencoder, trained long, with no augmentation.
defaults:
  - override /model: autoencoder
  - override /dataset: mnist
  - _self_

dataset:
  val_size: 0  # the values below come from shorter runs with validation data
trainer:
  finetune:
    epochs: 400
    lr: 0.006
    weight_decay: 0.12  # overfitting is what limits a long run
