# @package _global_
# The 2006 autoencoder with the paper's own pretraining.
defaults:
  - override /model: autoencoder
  - override /dataset: mnist
  - override /recipe: null
  - _self_

model:
  init_std: 0.1
dataset:
  val_size: 0
trainer:
  pretrain:  # as in the authors' released code
    epochs: 50
    batch_size: 100
    shuffle: once
    lr: 0.1
    code_lr: 0.001
    schedule: constant
    initial_momentum: 0.5
    initial_momentum_epochs: 5
    momentum: 0.9
    weight_decay: 0.0002
  finetune:  # departs from the paper: AdamW stands in for 200 epochs of conjugate gradient
    epochs: 40
    batch_size: 250
    lr: 0.005
    weight_decay: 0  # the paper has none
