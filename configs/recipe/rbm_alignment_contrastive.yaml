# @package _global_
defaults: [rbm_table_contrastive, _self_]
model:
  init_std: 0.01  # most letters are rare, and would keep their first weights
  init_gain: 0
trainer:
  updates: 4000
  batch_size: 128
  gibbs_steps: 5
  lr: 0.02
  weight_decay: 0.1
  tolerance: 0.1
