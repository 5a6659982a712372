# @package _global_
model:  # 22,792 parameters as an LSTM
  hidden: [52]
  embedding: 24  # a third of the 88 keys never sound
  input_dropout: 0.1
  dropout: 0.1
  recurrent_dropout: 0.3
trainer:
  epochs: 150
  batch_size: 8
  lr: 0.02
