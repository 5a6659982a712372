# @package _global_
trainer:
  lr: 0.006  # chosen on the tuning tables of experiments/tables.py
