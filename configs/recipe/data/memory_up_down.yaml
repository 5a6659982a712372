# @package _global_
# As for a table.
defaults: [table_up_down]
