# @package _global_
# Multilayer perceptron of any depth.
defaults: [/trainer: backprop, _self_]

model:
  _target_: dlzoo.models.MLP
  trainers: [backprop]
  needs: [targets]
  has: [forecasts]
  hidden: ${oc.select:dataset.model_hidden,[256,256]}
  activation: relu  # or sigmoid, tanh
  input_dropout: 0
  dropout: 0
