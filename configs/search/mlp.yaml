# For the MLP.
trainer.lr: tag(log, interval(0.0003, 0.03))
trainer.weight_decay: tag(log, interval(0.001, 0.3))
model.hidden: choice([256], [256,256], [500,300], [800,800])
model.dropout: interval(0, 0.5)
model.input_dropout: interval(0, 0.3)
