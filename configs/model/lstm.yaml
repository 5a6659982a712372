# @package _global_
# Long short-term memory.
defaults: [/trainer: backprop, _recurrent, _self_]

model:
  needs: [sequences, targets]
  has: [memory, forecasts]
  cell: lstm
  forget_bias: 1  # at the start; raise it to about log(lag) for long lags
