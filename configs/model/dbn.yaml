# @package _global_
# Deep belief net: a stack of RBMs, fine-tuned to predict.
defaults: [/trainer: greedy, _self_]

model:
  _target_: dlzoo.models.DBN
  trainers: [greedy, backprop, up_down]
  needs: [targets]
  has: [forecasts]
  hidden: ${oc.select:dataset.model_hidden,[500,500,2000]}  # Hinton, Osindero & Teh 2006
  hidden_units: binary  # or another unit type, or a list with one for each layer
  init_std: 0.01
  input_dropout: 0
  dropout: 0
