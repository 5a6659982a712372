# Word counts of 18,846 posts in 20 newsgroups (download).
_target_: dlzoo.data.newsgroups
has: [counts, targets, classes]
words: 2000
val_size: 0.1
mirrors:
  - https://ndownloader.figshare.com/files/5975967
