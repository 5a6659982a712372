# @package _global_
# Restricted Boltzmann machine.
defaults: [/trainer: contrastive, _self_]

model:
  _target_: dlzoo.models.RBM
  trainers: [contrastive]
  needs: []
  has: [Potts units]
  hidden: ${oc.select:dataset.model_hidden,500}
  hidden_units: binary  # or gaussian, noisy_relu, categorical, softmax; the data picks the visible
  categories: 2  # units in each categorical group
  unit_per_column: true  # of a table: binary, Potts, or Gaussian with a learnt variance
  init_std: 0.01
  init_gain: 0  # with discrete visible units, raises init_std to this over √inputs
