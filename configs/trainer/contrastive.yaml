# Contrastive divergence for one RBM, without autograd.
defaults: [_stage, _self_]

gibbs_steps: 1
persistent: false
initial_momentum_epochs: 1  # the first gradients are large
weight_decay: 0.0002  # Hinton & Salakhutdinov 2006
