# Three symptoms of illness and three signs of health, for each of 500 people (generated).
_target_: dlzoo.data.flu
has: [targets, classes]
model_hidden: auto  # for the models that can size their layers to the data
size: 500
val_size: 0.2
test_size: 500
noise: 0.1  # the chance that a symptom is the other way
seed: 0
labels: null  # keep the labels of only this many examples, and leave the others unlabelled
folds: null  # for cross-validation, how many
fold: 0  # which of them is the test split, from 0
