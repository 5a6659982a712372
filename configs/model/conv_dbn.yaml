# @package _global_
# Convolutional deep belief net: a stack of convolutional RBMs, fine-tuned to predict.
defaults: [/trainer: greedy, _self_]

model:
  _target_: dlzoo.models.ConvDBN
  trainers: [greedy, backprop]
  needs: [images, targets]
  channels: [32, 64]  # filters of each layer
  kernels: 3  # one size for all layers, or a list; these fit images of 8x8
  pools: 2  # likewise
  hidden: [256]  # fully connected layers above them
  init_std: 0.05
  input_dropout: 0
  dropout: 0  # before each fully connected layer
