# Pretrain layer by layer, then fine-tune as a generative model, without autograd.
defaults: [_contrastive@pretrain, _contrastive@finetune, _self_]

_target_: dlzoo.trainers.UpDown
pretrain:
  base_rates: false  # as in the 2006 code
finetune:
  gibbs_steps: 3  # in the top RBM
  initial_momentum_epochs: 0
  lr: 0.02
  discriminative: 0  # weight of log p(label | features) beside the top RBM's likelihood
