# Your own table: CSV, TSV, xlsx, or a Parquet file or folder.
_target_: dlzoo.data.table
has: [images, sequences, targets, classes]  # if the columns are a square's pixels; with a group
model_hidden: auto  # for the models that can size their layers to the data
path: null
encoding: utf-8  # or cp1252, gb18030, utf-16, ...
sheet: null  # of a workbook; null takes the visible one that holds the most
header: auto  # or its line, or 0 for none
target: null  # the column to predict, if any; or several of numbers, as in [A,B]
task: auto  # or classification, regression
ignore: []  # columns to leave out
keep: []  # columns to carry through to predictions and codes, such as ids
categorical: []  # columns to read as categories, whatever they look like
decimal: null  # point or comma, if the numbers can be read in two ways
missing: []  # further marks for a missing value, such as [-200]
val_size: 0.15  # of the rows that are not in the test split
test_size: 0.2
test_path: null  # a separate file that is the test split
labels: null  # keep the labels of only this many examples, and leave the others unlabelled
unlabelled: null  # the path of more examples, which have no target
use_unlabelled: true  # false leaves out the examples that have no target
folds: null  # for cross-validation, how many
fold: 0  # which of them is the test split, from 0
group: null  # a column, such as a patient's id, whose rows stay in one split, or are one sequence
seed: 0  # of the split
copies: together  # copies of an example stay in one split; or apart
