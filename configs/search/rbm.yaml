# For the RBM. Its size is left alone, since a larger one nearly always wins.
trainer.lr: tag(log, interval(0.001, 0.2))
trainer.momentum: choice(0, 0.5, 0.9)
trainer.weight_decay: tag(log, interval(1e-05, 0.01))
trainer.gibbs_steps: choice(1, 5)
trainer.persistent: choice(false, true)
