"""A callback of your own, whose metric joins history.csv, TensorBoard and reports.

cd examples
dlzoo train model=mlp +callbacks.norm._target_=weight_norm.WeightNorm
"""

import torch

import dlzoo


class WeightNorm(dlzoo.Callback):
    def epoch_ended(self, stage, row):
        weights = [p.flatten() for p in stage.model.parameters() if p.ndim > 1]
        return {"weight_norm": torch.cat(weights).norm()}
