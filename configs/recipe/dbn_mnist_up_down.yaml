# @package _global_
dataset:
  val_size: 1000
trainer:
  pretrain:
    epochs: 10
  finetune:
    epochs: 40  # the paper took 359
    discriminative: 30  # departs from the paper, whose fine-tuning is only generative
    gibbs_steps: 2
    persistent: true
    centred: true
    optimizer:
      _target_: torch.optim.AdamW
    lr: 0.003
    weight_decay: 0.02
