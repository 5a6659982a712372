# @package _global_
# What every recurrent model takes.
model:
  _target_: dlzoo.models.Recurrent
  trainers: [backprop]
  hidden: [128]  # one size for each layer
  embedding: null  # a linear layer that comes first; tokens get 64 if this is null
  tied: false  # one matrix for the tokens' embedding and their scores
  input_dropout: 0
  dropout: 0  # after each layer, with one mask for all steps
  recurrent_dropout: 0  # of the weights from one step to the next
trainer:
  clip: 1.0
