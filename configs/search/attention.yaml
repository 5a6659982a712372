# For the attention decoder.
trainer.lr: tag(log, interval(0.001, 0.01))
trainer.weight_decay: tag(log, interval(0.003, 0.3))
model.hidden: choice(64, 96, 128)
model.dropout: interval(0, 0.3)
