# What a stage of backpropagation takes.
defaults: [_stage, _self_]

batch_size: 128
lr: 0.002
optimizer:
  _target_: torch.optim.AdamW
warmup: 0.03
weight_decay: 0.01
label_smoothing: 0
class_weight: null  # balanced makes every class count alike, however rare it is
adversarial: 0  # length of the worst small change to each example, which is learnt too
clean: true  # with adversarial, whether the unchanged example is still learnt
consistency: auto  # weight of the cost on unlabelled examples; auto is 1 if most are so, else 0
consistency_step: 0.4  # its changes to an example, as a share of the distance to a neighbour
entropy: 0.3  # its reward for sure predictions
base_rates: false  # for text: start the output biases at the tokens' frequencies
restart: 0  # for text: the chance that a window starts from a zero state
