# @package _global_
defaults: [data/table_up_down, _self_]

model:
  hidden: [128, 256]  # for 64 pixels and 1,221 examples
