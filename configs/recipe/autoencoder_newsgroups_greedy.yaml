# @package _global_
model:
  hidden: [500, 250, 125, 10]  # Hinton & Salakhutdinov 2006
  input_dropout: 0.3  # departs from the paper, which had 40 times the documents
