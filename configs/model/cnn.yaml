# @package _global_
# A modern convolutional network of LeNet-5's size.
defaults: [/trainer: backprop, _self_]

model:
  _target_: dlzoo.models.CNN
  trainers: [backprop]
  needs: [images, targets]
  channels: [16, 32]  # one block for each
  kernels: 5  # one size for all blocks, or a list
  pools: 2  # likewise; 1 is no pooling
  pooling: max  # or average
  batch_norm: true
  hidden: [30]  # fully connected layers above the blocks
  dropout: 0  # before each fully connected layer
