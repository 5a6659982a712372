# @package _global_
# LSTM whose gates also see the cell.
defaults: [/trainer: backprop, _recurrent, _self_]

model:
  needs: [sequences, targets]
  has: [memory, forecasts]
  cell: peephole_lstm
  forget_bias: 1  # at the start; raise it to about log(lag) for long lags
