# For the convolutional DBN. Only fine-tuning varies, so all trials share one pretraining.
trainer.finetune.lr: tag(log, interval(0.0003, 0.03))
trainer.finetune.weight_decay: tag(log, interval(0.001, 0.3))
model.dropout: interval(0, 0.4)
model.input_dropout: interval(0, 0.3)
