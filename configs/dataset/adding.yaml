# The 1997 adding problem: the sum of two values seen long ago (generated).
_target_: dlzoo.data.adding
has: [sequences, targets]
needs: [memory]
length: 100  # T: sequences have T to 1.1·T steps, and the lag is at least T/2
size: 22000
val_size: 2000
test_size: 2560
seed: 0
