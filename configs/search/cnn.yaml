# For the CNN.
trainer.lr: tag(log, interval(0.001, 0.03))
trainer.weight_decay: tag(log, interval(0.003, 0.3))
model.channels: choice([16,32], [32,64], [16,32,64])
model.kernels: choice(3, 5)
model.dropout: interval(0, 0.4)
