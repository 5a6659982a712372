# What every stage of training takes.
rule: null  # the trainer's usual one; or any class, as {_target_: my.Rule, ...}
epochs: auto  # as many as make about `updates`, within 10 and a tenth of those; 0 skips the stage
updates: 2000
batch_size: 100  # auto grows with the data
shuffle: every_epoch  # or once
lr: auto  # 0.1 for a binary RBM, else 0.001
optimizer:
  _target_: torch.optim.SGD
schedule: linear  # down to 0; or cosine, trapezoid, constant, or a torch scheduler
warmup: 0  # share of the updates over which the rate rises from 0
momentum: 0.9  # Adam's first beta too
initial_momentum: 0.5
initial_momentum_epochs: 0
weight_decay: 0  # of weights, never of biases
clip: null  # the largest gradient norm
patience: null  # stop after this many epochs with no better validation score, and keep the best
watch: chief  # the metric that patience goes by; or nll, which is steadier on few examples
freeze: []  # parameters that stay as they are: their names, or the beginnings of those
keep_every: null  # also keep the weights of every Nth epoch
