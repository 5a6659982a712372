# What a stage of backpropagation takes.
defaults: [_stage, _self_]

batch_size: 128
lr: 0.002
optimizer:
  _target_: torch.optim.AdamW
warmup: 0.03
weight_decay: 0.01
label_smoothing: 0  # the share of each label that is spread over all classes
class_weight: null  # balanced makes a rare class count as much as a common one
adversarial: 0  # also learn each example after a step of this length that raises its loss most
clean: true  # false learns only those moved examples
consistency: auto  # the weight of the cost on unlabelled examples. auto is 1 if most have no label, else 0
consistency_step: 0.4  # how far that cost moves an example, as a share of the distance to a neighbour
entropy: 0.3  # how much that cost rewards sure predictions
base_rates: false  # for text: start the output biases at the tokens' frequencies
restart: 0  # for text: the chance that a window starts from a zero state
