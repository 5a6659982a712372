# @package _global_
trainer:
  pretrain:
    epochs: 4  # the paper took 50, but fine-tuning ends no lower after more
  finetune:
    epochs: 60
    batch_size: 250
    lr: 0.01
    weight_decay: 0.05
