# Contrastive divergence for one RBM, without autograd.
defaults: [_contrastive, _self_]

_target_: dlzoo.trainers.Contrastive
tolerance: 0  # under patience, keep the last epoch whose score is within this of the best
tracking: 0.15  # Gibbs steps that follow log Z, as a share of those that learn; 0 for no likelihood
