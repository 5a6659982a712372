# @package _global_
# Deep Boltzmann machine, with a classifier if the data has targets.
defaults: [/trainer: boltzmann, _self_]

model:
  _target_: dlzoo.models.DBM
  trainers: [boltzmann]
  needs: []
  not_for: [counts]
  hidden: ${oc.select:dataset.model_hidden,[500,1000]}  # Salakhutdinov & Hinton 2009
  mean_field_steps: 10  # for features and predictions
  init_std: 0.01
  input_dropout: 0  # these two are the classifier's
  dropout: 0
