# @package _global_
# As for a table.
defaults: [rbm_table_contrastive]
