# @package _global_
# The 2006 autoencoder, trained long on slightly distorted digits.
defaults:
  - override /model: autoencoder
  - override /dataset: mnist
  - _self_

dataset:
  val_size: 0  # the values below come from shorter runs with validation data
trainer:
  finetune:
    epochs: 300
    weight_decay: 0.01  # the distortions do most of its work
augment:
  shift: 1
  rotate: 5
  scale: 0.05
  interpolation: nearest  # blurred digits would be easier than the real ones
