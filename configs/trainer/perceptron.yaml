# Rosenblatt's error-correction rule, without autograd.
defaults: [_stage, _self_]

_target_: dlzoo.trainers.Perceptron
batch_size: 1
lr: 1
schedule: constant
momentum: 0
