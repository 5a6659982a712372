# @package _global_
# The MNIST net, fine-tuned on the images as they are.
model:
  input_dropout: 0.2
dataset:
  val_size: 1000  # enough to watch; hold out more to compare settings
trainer:
  pretrain:
    epochs: 10  # the papers took 30 to 50; a falling rate needs fewer
  finetune:
    epochs: 20
    batch_size: 250
    lr: 0.002  # much higher rates wash the pretrained features out
    label_smoothing: 0.1
