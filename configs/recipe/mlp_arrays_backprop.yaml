# @package _global_
# As for a table.
defaults: [mlp_table_backprop]
