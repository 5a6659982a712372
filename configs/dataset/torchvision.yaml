# Any of torchvision's sets of labelled images, with its own test split (download).
_target_: dlzoo.data.torchvision
has: [images, sequences, targets, classes]
model_hidden: auto  # for the models that can size their layers to the data
source: CIFAR10  # a class of torchvision.datasets
options: {}  # further arguments of that class, as in +dataset.options.split=letters for EMNIST
side: auto  # pixels; auto keeps a size of up to 64 that all share, and otherwise takes 32
colour: auto  # or true, false
val_size: 0.1  # of its training split
test_size: 0.2  # only for a set that has no test split of its own
seed: 0  # of the split
binarize: none  # or threshold, sampled
labels: null  # keep the labels of only this many examples, and leave the others unlabelled
folds: null  # for cross-validation, how many
fold: 0  # which of them is the test split, from 0
