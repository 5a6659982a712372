# @package _global_
# LSTM decoder with Bahdanau attention over a convolutional encoder.
defaults: [/trainer: backprop, _self_]

model:
  _target_: dlzoo.models.Attention
  trainers: [backprop]
  needs: [strings]
  has: [attention]
  channels: [16, 32, 64]  # each block halves the image
  kernels: [5, 3, 3]
  hidden: 96  # of the annotations and of the decoder
  dropout: 0
trainer:
  epochs: 3
  batch_size: 64
  lr: 0.004
  clip: 1.0
