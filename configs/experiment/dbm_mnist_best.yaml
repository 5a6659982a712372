# @package _global_
# The default DBM, for longer and with longer chains.
defaults:
  - override /model: dbm
  - override /dataset: binarized_mnist
  - _self_

trainer:
  epochs: 170
  batch_size: 200
  gibbs_steps: 10
  scouts: 600  # with the usual 32, so long a run grew a mode that they missed
  weight_decay: 0.01
