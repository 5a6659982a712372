# @package _global_
# The best DBN classifier here: the default recipe, for longer and with more regularisation.
defaults:
  - override /model: dbn
  - override /dataset: mnist
  - _self_

model:
  dropout: 0.1
trainer:
  pretrain:
    epochs: 10
  finetune:
    epochs: 60
    weight_decay: 0.05  # without this and the dropout, a longer run overfits
