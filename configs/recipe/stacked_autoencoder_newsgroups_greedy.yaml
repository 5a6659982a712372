# @package _global_
model:
  hidden: [500, 250]  # for 10,000 documents
