# @package _global_
# The 2006 autoencoder, trained only until it passes the paper's 3.00.
defaults:
  - override /model: autoencoder
  - override /dataset: mnist
  - _self_

trainer:
  finetune:
    epochs: 12
    weight_decay: 0.02
