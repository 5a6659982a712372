# @package _global_
# As in the 2006 paper, fine-tuning sees no adversarial copies.
defaults:
  - override /model: dbn
  - override /dataset: mnist
  - _self_

model:
  input_dropout: 0.2
trainer:
  pretrain:
    epochs: 10
  finetune:
    epochs: 20
    lr: 0.002
    label_smoothing: 0.1
    adversarial: 0
