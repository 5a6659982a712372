# @package _global_
# Stack of denoising autoencoders, fine-tuned to predict or unrolled.
defaults: [/trainer: greedy, _self_]

model:
  _target_: dlzoo.models.stacked_autoencoder
  trainers: [greedy, backprop]
  needs: []
  has: [forecasts, anomalies]  # it takes a series, and gives each time an anomaly score
  hidden: ${oc.select:dataset.model_hidden,[1000,1000,1000]}
  masking: 0.25  # share of inputs set to 0, as in Vincent et al. 2010
  noise: 0  # standard deviation of added Gaussian noise; with masking 0 too, the layers are plain
  tied: true
  unroll: null  # true fine-tunes a deep autoencoder; null does so if there is nothing to predict
  input_dropout: 0
  dropout: 0
