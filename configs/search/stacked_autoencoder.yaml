# For the stacked autoencoder. Trials with the same masking share a pretraining.
model.masking: choice(0.1, 0.25, 0.4)
trainer.finetune.lr: tag(log, interval(0.0003, 0.03))
trainer.finetune.weight_decay: tag(log, interval(0.001, 0.3))
model.input_dropout: interval(0, 0.3)
