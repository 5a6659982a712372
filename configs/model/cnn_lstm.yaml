# @package _global_
# Convolutions along time, then an LSTM.
defaults: [/trainer: backprop, _recurrent, _self_]

model:
  needs: [sequences, targets]
  has: [memory, forecasts]
  cell: lstm
  forget_bias: 1  # at the start; raise it to about log(lag) for long lags
  channels: [64]  # one convolution for each
  kernel: 3  # steps that it sees
