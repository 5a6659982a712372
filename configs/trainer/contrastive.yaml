# Contrastive divergence for one RBM, without autograd.
defaults: [_contrastive, _self_]

_target_: dlzoo.trainers.Contrastive
