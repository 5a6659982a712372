# @package _global_
model:  # 1.2 million parameters as an LSTM
  hidden: [512]
  dropout: 0.15
  recurrent_dropout: 0.2
trainer:
  epochs: 10
  batch_size: 64
  optimizer:
    _target_: torch.optim.Muon
  lr: 0.008
  weight_decay: 0.1
