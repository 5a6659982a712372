# Your own arrays of images, vectors or sequences: .npy, .npz, .mat, .h5 or IDX.
_target_: dlzoo.data.arrays
has: [images, sequences, targets, classes]  # as the file allows
model_hidden: auto  # for the models that can size their layers to the data
path: null
target: null  # a file of labels or values, or an array's name in the same file
task: auto  # or classification, regression
missing: []  # further marks for a missing value, such as [-200]
val_size: 0.15  # of the examples that are not in the test split
test_size: 0.2
test_path: null  # a separate file that is the test split
labels: null  # keep the labels of only this many examples, and leave the others unlabelled
unlabelled: null  # the path of more examples, which have no target
use_unlabelled: true  # false leaves out the examples that have no target
folds: null  # for cross-validation, how many
fold: 0  # which of them is the test split, from 0
group: null  # an array in the same file; examples with equal values stay in one split
seed: 0  # of the split
copies: together  # copies of an example stay in one split; or apart
binarize: none  # or threshold, sampled
