# For LeNet-5, whose architecture stays as published.
trainer.lr: tag(log, interval(0.001, 0.03))
trainer.weight_decay: tag(log, interval(0.003, 0.3))
model.rubbish: tag(log, interval(1, 30))
model.input_dropout: interval(0, 0.3)
model.dropout: interval(0, 0.3)
