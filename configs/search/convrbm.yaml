# For the convolutional RBM.
trainer.lr: tag(log, interval(0.001, 0.03))
trainer.sparsity: tag(log, interval(0.005, 0.1))
