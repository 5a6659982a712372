# @package _global_
# Plain recurrent network of tanh units.
defaults: [/trainer: backprop, _recurrent, _self_]

model:
  needs: [sequences, targets]
  has: [memory, forecasts]
  cell: rnn
