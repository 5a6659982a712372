# @package _global_
trainer:
  consistency_step: 0.15  # its classes overlap, so the usual step does harm
