# @package _global_
model:
  _target_: dlzoo.models.BeliefNet  # the same stack, with label units in its top RBM
  needs: [classes]
  not_for: [counts]
