# @package _global_
# Rosenblatt's perceptron: threshold units, and no hidden layer.
defaults: [/trainer: perceptron, _self_]

model:
  _target_: dlzoo.models.Perceptron
  trainers: [perceptron]
  needs: [classes]
