# @package _global_
# Convolutional RBM, with probabilistic max-pooling.
defaults: [/trainer: contrastive, _self_]

model:
  _target_: dlzoo.models.ConvRBM
  trainers: [contrastive]
  needs: [images]
  channels: 32  # filters
  kernels: 5  # pixels on a filter's side
  pools: 2  # units on a block's side
  init_std: 0.05
trainer:
  optimizer:
    _target_: torch.optim.AdamW
  lr: 0.01
  weight_decay: 0.01
  sparsity: 0.02
