# @package _global_
model:
  rubbish: 10
  input_dropout: 0.2
  dropout: 0.1
dataset:
  val_size: 2000
trainer:
  epochs: 30  # the paper took 20, by diagonal Levenberg-Marquardt on single examples
  optimizer:
    _target_: torch.optim.Muon  # AdamW fits this net far more slowly
  lr: 0.012
  weight_decay: 0.15
