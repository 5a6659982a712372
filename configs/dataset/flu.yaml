# Three symptoms of illness and three signs of health, for each of 500 people (generated).
_target_: dlzoo.data.flu
has: [targets, classes]
hidden: auto  # what model.hidden becomes in the models that can size themselves
size: 500
val_size: 0.2
test_size: 500
noise: 0.1  # the chance that a symptom is the other way
seed: 0
