# Your own folder of images, with a folder for each class or without labels.
_target_: dlzoo.data.images
has: [images, sequences, targets, classes]
model_hidden: auto  # for the models that can size their layers to the data
path: null
side: auto  # pixels; auto keeps a size of up to 64 that all share, and otherwise takes 32
colour: auto  # or true, false
val_size: 0.15  # of the images that are not in the test split
test_size: 0.2
test_path: null  # a separate folder that is the test split
labels: null  # keep the labels of only this many examples, and leave the others unlabelled
unlabelled: null  # the path of more examples, which have no target
use_unlabelled: true  # false leaves out the examples that have no target
folds: null  # for cross-validation, how many
fold: 0  # which of them is the test split, from 0
seed: 0  # of the split
copies: together  # copies of an example stay in one split; or apart
binarize: none  # or threshold, sampled
