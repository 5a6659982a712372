# Your own data from Python: dlzoo.fit(..., data=(x, y)).
_target_: dlzoo.data.in_memory
has: [images, sequences, targets, classes]  # as the data allows
model_hidden: auto  # for the models that can size their layers to the data
target: null  # of a DataFrame, the column to predict; or several, as in [A,B]
task: auto  # or classification, regression
ignore: []  # these three name a DataFrame's columns, as for dataset=table
keep: []
categorical: []
decimal: null
missing: []  # further marks for a missing value, such as [-200]
val_size: 0.15  # of the examples that are not in the test split
test_size: 0.2
test_path: null  # a separate file that is the test split
labels: null  # keep the labels of only this many examples, and leave the others unlabelled
unlabelled: null  # the path of more examples, which have no target
use_unlabelled: true  # false leaves out the examples that have no target
folds: null  # for cross-validation, how many
fold: 0  # which of them is the test split, from 0
group: null  # of a DataFrame, a column whose rows stay in one split
seed: 0  # of the split
copies: together  # copies of an example stay in one split; or apart
binarize: none  # or threshold, sampled
