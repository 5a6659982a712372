# For any network that learns by backpropagation alone.
trainer.lr: tag(log, interval(0.0002, 0.03))
trainer.weight_decay: tag(log, interval(0.001, 0.3))
