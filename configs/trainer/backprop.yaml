# Backpropagation through the whole network.
defaults: [_backprop, _self_]

_target_: dlzoo.trainers.Backprop
