# @package _global_
# LeNet-5 as published in 1998.
defaults: [/trainer: backprop, _self_]

model:
  _target_: dlzoo.models.LeNet5
  trainers: [backprop]
  needs: [images, classes]
  rubbish: 1.0  # the j of Eq. 9, for which the paper gives no value
  input_dropout: 0
  dropout: 0  # of S4
