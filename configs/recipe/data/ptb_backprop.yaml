# @package _global_
model:  # 3.1 million parameters as an LSTM; Zaremba's small model has 4.7 million
  hidden: [256]
  tied: true
  input_dropout: 0.15
  dropout: 0.15
trainer:
  epochs: 4
  batch_size: 32
  optimizer:
    _target_: torch.optim.Muon
  lr: 0.005
  weight_decay: 0.05
