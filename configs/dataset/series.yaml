# Your own time series, from a CSV file.
_target_: dlzoo.data.series
has: [sequences, targets]
needs: [forecasts]
path: null
encoding: utf-8  # or cp1252, gb18030, utf-16, ...
sheet: null  # of a workbook; null takes the visible one that holds the most
header: auto  # or its line, or 0 for none
target: null  # the column to forecast; null if the file has only one column of numbers
inputs: []  # further columns to forecast it from
date: auto  # the column that orders the rows; null takes them as they stand
date_format: null  # such as %d/%m/%Y, if the dates can be read in two ways
decimal: null  # point or comma, if the numbers can be read in two ways
missing: []  # further marks for a missing value, such as [-200]
window: auto  # rows that a forecast sees: a sixth of the file, and 48 at most
horizon: 1  # rows that it forecasts
val_size: 0.15  # of the rows before the test split
test_size: 0.2
