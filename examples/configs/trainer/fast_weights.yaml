# Persistent contrastive divergence with fast weights.
defaults: [contrastive, _self_]

rule: {_target_: fast_weights.FastWeights, fast_lr: 0.05, decay: 0.95}
lr: 0.05
persistent: true  # so that the optimizer has no momentum
