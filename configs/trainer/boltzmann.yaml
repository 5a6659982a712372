# Train all layers of a deep Boltzmann machine together. The settings at the top are for that.
# Any greedy pretraining comes first, and if the data has targets, a classifier comes last.
defaults: [_contrastive, _contrastive@pretrain, _backprop@finetune, _self_]

_target_: dlzoo.trainers.Boltzmann
mean_field_steps: 5  # for the data's side of each update
upper_scale: 0.03  # of the gradient between hidden layers; 0.15 locked them together on MNIST
gibbs_steps: 5
persistent: true
centred: true
optimizer:
  _target_: torch.optim.AdamW
  eps: 0.001  # so that the tiny gradients of units that are almost never on stay small
batch_size: auto
lr: 0.01
warmup: 0.02
weight_decay: 0.02
pretrain:
  epochs: 0  # centring makes it needless; experiment=dbm_mnist_pretrained follows the paper
  lr: 0.05
  scouts: 0
finetune:
  batch_size: auto
  lr: 0.005
