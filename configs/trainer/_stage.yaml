# What every stage of training takes.
rule: null  # null is the trainer's usual rule. For your own, write {_target_: my.Rule}
epochs: auto  # passes through the data. 0 skips the stage, and auto aims at `updates` updates
updates: 2000  # how many updates `epochs: auto` aims at
batch_size: 100  # the most examples in an update. auto is about 0.7·√examples, from 16 to 1,024
shuffle: every_epoch  # how often the examples are put in a new order
lr: auto  # the learning rate. auto is 0.1 for an RBM of binary or categorical units, else 0.001
optimizer:  # any class of torch.optim
  _target_: torch.optim.SGD
schedule: linear  # how the rate falls to 0, or a torch scheduler
warmup: 0  # the share of the updates in which the rate rises from 0
momentum: 0.9  # for Adam, this is its first beta
initial_momentum: 0.5  # the momentum in the first `initial_momentum_epochs` epochs
initial_momentum_epochs: 0  # how long `initial_momentum` is used
weight_decay: 0  # it applies to weights, and never to biases
clip: null  # a longer gradient is shortened to this length
patience: null  # stop after this many epochs without a better validation score, and keep the best epoch
watch: chief  # the score for `patience`. chief is the main one, such as the error. nll is less noisy
freeze: []  # parameters that do not learn, by the beginnings of their names, such as [layers.0]
keep_every: null  # also save the weights of every Nth epoch, in RUN/kept
