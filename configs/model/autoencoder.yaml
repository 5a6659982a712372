# @package _global_
# Deep autoencoder: a stack of RBMs, unrolled and fine-tuned.
defaults: [/trainer: greedy, _self_]

model:
  _target_: dlzoo.models.Autoencoder
  trainers: [greedy, backprop]
  needs: []
  has: [forecasts, anomalies]  # it takes a series, and gives each time an anomaly score
  hidden: ${oc.select:dataset.model_hidden,[1000,500,250,30]}  # Hinton & Salakhutdinov 2006; the last is the code
  init_std: 0.01
  input_dropout: 0
