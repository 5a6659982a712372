# @package _global_
# Restricted Boltzmann machine.
defaults: [/trainer: contrastive, _self_]

model:
  _target_: dlzoo.models.RBM
  trainers: [contrastive]
  needs: []
  hidden: 500
  hidden_units: binary  # or gaussian, softmax; the data picks the visible units
  init_std: 0.01
