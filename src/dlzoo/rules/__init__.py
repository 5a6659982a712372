"""Learning rules. Given a batch, each fills `.grad`; the optimizer comes after."""

from dlzoo.rules.adversarial import Adversarial
from dlzoo.rules.backprop import Backprop
from dlzoo.rules.centred_backprop import CentredBackprop
from dlzoo.rules.consistency import Consistency
from dlzoo.rules.contrastive import ContrastiveDivergence
from dlzoo.rules.convolutional import ConvolutionalCD
from dlzoo.rules.mean_field import MeanField
from dlzoo.rules.perceptron import ErrorCorrection
from dlzoo.rules.rule import Rule
from dlzoo.rules.through_time import ThroughTime
from dlzoo.rules.up_down import UpDown

__all__ = [
    "Adversarial",
    "Backprop",
    "CentredBackprop",
    "Consistency",
    "ContrastiveDivergence",
    "ConvolutionalCD",
    "ErrorCorrection",
    "MeanField",
    "Rule",
    "ThroughTime",
    "UpDown",
]
