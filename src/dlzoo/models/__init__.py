"""The mathematics: no files, logging or config. configs/model names these."""

from dlzoo.models.dbn import DBN
from dlzoo.models.mlp import MLP
from dlzoo.models.rbm import RBM

__all__ = ["DBN", "MLP", "RBM"]
