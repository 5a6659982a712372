# Pretrain layer by layer, then fine-tune by backpropagation.
defaults: [contrastive@pretrain, backprop@finetune, _self_]

pretrain:
  code_lr: 0.001  # replaces lr in an RBM with linear hidden units, as in the 2006 paper
