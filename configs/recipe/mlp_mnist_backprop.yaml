# @package _global_
model:
  hidden: [500, 300]
  input_dropout: 0.2
  dropout: 0.05
dataset:
  val_size: 2000
trainer:
  epochs: 20
  batch_size: 500
  optimizer:
    _target_: torch.optim.Muon
  lr: 0.004
  weight_decay: 0.2
  label_smoothing: 0.1
