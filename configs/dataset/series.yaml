# Your own time series, from a CSV file.
_target_: dlzoo.data.series
has: [sequences, targets]
needs: [forecasts]
path: null
encoding: utf-8  # or cp1252, gb18030, utf-16, ...
sheet: null  # of a workbook; null takes the visible one that holds the most
header: auto  # or its line, or 0 for none
target: null  # the column to forecast, or several, as in [A,B]; null if the file has only one column of numbers
inputs: []  # further columns to forecast it from: numbers or categories
known: []  # inputs whose future values are known, such as a planned price
categorical: []  # inputs to read as categories, though they look like numbers
group: null  # the column that tells several series apart, or A+B; null looks for one if dates repeat
date: auto  # the column that orders the rows; null takes them as they stand
date_format: null  # such as %d/%m/%Y, if the dates can be read in two ways
decimal: null  # point or comma, if the numbers can be read in two ways
missing: []  # further marks for a missing value, such as [-200]
window: auto  # rows that a forecast sees: several seasons
horizon: 1  # rows that it forecasts
season: auto  # from the dates; or its rows, as in 12 or [24,168]; null uses no season and no calendar
forecast: median  # or mean, which adds up to the right total
val_size: 0.15  # of the rows before the test split
test_size: 0.2
