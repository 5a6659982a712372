# For the DBN under trainer=up_down. All trials share one pretraining.
trainer.finetune.lr: tag(log, interval(0.001, 0.05))
trainer.finetune.gibbs_steps: choice(1, 3, 6)
trainer.finetune.discriminative: choice(0, 3, 10, 30)
