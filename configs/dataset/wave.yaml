# A wavy curve to fit, for regression (generated).
_target_: dlzoo.data.wave
has: [targets]
model_hidden: auto  # for the models that can size their layers to the data
size: 1000
val_size: 0.2
test_size: 500
noise: 0.05  # standard deviation about the curve
seed: 0
labels: null  # keep the labels of only this many examples, and leave the others unlabelled
folds: null  # for cross-validation, how many
fold: 0  # which of them is the test split, from 0
