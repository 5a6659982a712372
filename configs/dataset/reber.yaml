# Strings of the embedded Reber grammar (generated).
_target_: dlzoo.data.reber
has: [sequences, targets]
needs: [memory]
size: 512  # the paper's 256 to train on, and as many to validate
val_size: 256
test_size: 256
seed: 0
