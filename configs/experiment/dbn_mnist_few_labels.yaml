# @package _global_
# The default DBN on 1,000 labels, fine-tuned for longer and with a shorter step.
defaults:
  - override /model: dbn
  - override /dataset: mnist
  - _self_

dataset:
  labels: 1000
trainer:
  finetune:
    epochs: 48
    consistency_step: 0.3
