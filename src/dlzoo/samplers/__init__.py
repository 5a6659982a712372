"""Markov chains over a model's states: `init` places them, and `step` moves them."""

from dlzoo.samplers.gibbs import Gibbs, Reconstruction
from dlzoo.samplers.tempering import Tempering

__all__ = ["Gibbs", "Reconstruction", "Tempering"]
