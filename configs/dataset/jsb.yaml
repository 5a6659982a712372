# 382 chorales of Bach as piano rolls (download).
_target_: dlzoo.data.jsb
has: [sequences, targets]
needs: [memory]
mirrors:
  - https://raw.githubusercontent.com/czhuang/JSB-Chorales-dataset/9a7f733ddb4ed91f48da64ac7f0f621c34aadd4d/jsb-chorales-quarter.json
