# Exclusive or: points near the four corners of a square (generated).
_target_: dlzoo.data.xor
has: [targets, classes]
model_hidden: auto  # for the models that can size their layers to the data
size: 400
val_size: 0.2
test_size: 400
noise: 0.08  # standard deviation about each corner
seed: 0
labels: null  # keep the labels of only this many examples, and leave the others unlabelled
folds: null  # for cross-validation, how many
fold: 0  # which of them is the test split, from 0
