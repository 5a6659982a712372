# Pretrain layer by layer, then fine-tune by backpropagation.
defaults: [_contrastive@pretrain, _backprop@finetune, _self_]

_target_: dlzoo.trainers.Greedy
pretrain:
  base_rates: false  # as in the 2006 code
  scouts: 0  # these RBMs only give features, which far modes do not harm
  code_lr: 0.001  # replaces lr in an RBM with linear hidden units, as in the 2006 paper
