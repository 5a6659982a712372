# For the RNN, the LSTMs and the GRU.
trainer.lr: tag(log, interval(0.001, 0.03))
trainer.weight_decay: tag(log, interval(0.003, 0.3))
model.hidden: choice([64], [128], [256])
model.dropout: interval(0, 0.4)
model.recurrent_dropout: interval(0, 0.5)
