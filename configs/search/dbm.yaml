# For the deep Boltzmann machine.
trainer.lr: tag(log, interval(0.001, 0.02))
trainer.weight_decay: tag(log, interval(0.001, 0.3))
trainer.gibbs_steps: choice(2, 5, 10)
