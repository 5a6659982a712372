# For the deep autoencoder. The code keeps its size, and all trials share one pretraining.
trainer.finetune.lr: tag(log, interval(0.001, 0.03))
trainer.finetune.weight_decay: tag(log, interval(0.003, 0.3))
trainer.finetune.warmup: interval(0, 0.2)
