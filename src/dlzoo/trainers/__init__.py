"""Trainers turn their settings into a list of stages. configs/trainer names these."""

from dlzoo.trainers.boltzmann import Boltzmann
from dlzoo.trainers.layerwise import Greedy, UpDown
from dlzoo.trainers.one_stage import Backprop, Contrastive, Perceptron

__all__ = ["Backprop", "Boltzmann", "Contrastive", "Greedy", "Perceptron", "UpDown"]
