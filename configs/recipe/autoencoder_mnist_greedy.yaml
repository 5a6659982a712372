# @package _global_
trainer:
  pretrain:
    epochs: 4  # the paper took 50; the time is better spent on fine-tuning
  finetune:
    epochs: 60
    batch_size: 250
    lr: 0.01
    weight_decay: 0.05
