# @package _global_
# The best DBN classifier here: adversarial fine-tuning, and no distortions.
defaults:
  - override /model: dbn
  - override /dataset: mnist
  - _self_

model:
  input_dropout: 0.1
trainer:
  finetune:
    epochs: 30
    adversarial: 1.5  # like dropout, it knows nothing of how the pixels are arranged
