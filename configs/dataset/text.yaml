# Your own text file, by characters or by words.
_target_: dlzoo.data.text
has: [sequences, targets]
needs: [memory]
path: null
encoding: utf-8  # or cp1252, gb18030, utf-16, ...
tokens: characters  # or words
words: 10000  # the largest vocabulary of words; the rest become <unk>
window: 64  # steps through which gradients flow
context: null  # a number scores pieces of that length, each from a zero state
val_size: 0.05
test_size: 0.05
