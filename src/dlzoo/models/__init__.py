"""The mathematics: no files, logging or config. configs/model names these."""

from dlzoo.models.attention import Attention
from dlzoo.models.autoencoder import Autoencoder
from dlzoo.models.belief_net import BeliefNet
from dlzoo.models.cnn import CNN
from dlzoo.models.conv_dbn import ConvDBN
from dlzoo.models.conv_rbm import ConvRBM
from dlzoo.models.dbm import DBM
from dlzoo.models.dbn import DBN
from dlzoo.models.lenet5 import LeNet5
from dlzoo.models.mlp import MLP
from dlzoo.models.perceptron import Perceptron
from dlzoo.models.rbm import RBM
from dlzoo.models.recurrent import Recurrent
from dlzoo.models.stacked_autoencoder import stacked_autoencoder

__all__ = [
    "CNN",
    "DBM",
    "DBN",
    "MLP",
    "RBM",
    "Attention",
    "Autoencoder",
    "BeliefNet",
    "ConvDBN",
    "ConvRBM",
    "LeNet5",
    "Perceptron",
    "Recurrent",
    "stacked_autoencoder",
]
