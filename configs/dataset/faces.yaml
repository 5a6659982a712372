# 165,600 turned 25x25 patches of the Olivetti faces (download).
_target_: dlzoo.data.faces
has: [images]
patches: 414  # from each of the 400 photos
val_size: 0.1  # three of the 30 training people; ten more are the test
mirrors:
  - https://ndownloader.figshare.com/files/5976027
