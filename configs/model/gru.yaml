# @package _global_
# Gated recurrent unit.
defaults: [/trainer: backprop, _recurrent, _self_]

model:
  needs: [sequences, targets]
  has: [memory, forecasts]
  cell: gru
  forget_bias: 1  # at the start; raise it to about log(lag) for long lags
  reset: after  # the recurrent product, as in torch; or before it, as in Cho et al. 2014
