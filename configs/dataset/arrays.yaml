# Your own arrays of images or vectors: .npy, .npz or IDX.
_target_: dlzoo.data.arrays
has: [images, sequences, targets, classes]  # as the file allows
model_hidden: auto  # for the models that can size their layers to the data
path: null
target: null  # a file of labels or values, or an array's name in the .npz
task: auto  # or classification, regression
val_size: 0.15  # of the examples that are not in the test split
test_size: 0.2
seed: 0  # of the split
binarize: none  # or threshold, sampled
