# Three to five MNIST digits, scattered from left to right (derived from mnist).
defaults: [mnist, _self_]

_target_: dlzoo.data.digit_strings
has: [strings]
needs: [attention]
size: 40000
val_size: 5000  # digits held out, and as many strings made of them
test_size: 10000
seed: 0
