"""A model of your own, on data of your own: Gaussian bumps, on two spirals.

cd examples
dlzoo train --config-dir configs model=bumps dataset=spirals
"""

import numpy as np
import torch
from torch import nn


def two_spirals(points, turns):
    """Arrays, a DataFrame or a torch Dataset will do. dlzoo splits and standardises them."""
    labels = np.arange(points) % 2
    radius = np.sqrt(np.random.default_rng(0).uniform(0.02, 1, points))
    angle = 2 * np.pi * turns * radius + np.pi * labels
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1), labels


class Bumps(nn.Module):
    """A radial basis function network (Broomhead & Lowe 1988)."""

    def __init__(self, inputs, outputs, bumps):
        super().__init__()
        self.centres = nn.Parameter(torch.randn(bumps, inputs))
        self.log_sharpness = nn.Parameter(torch.ones(bumps))
        self.output = nn.Linear(bumps, outputs)

    def encode(self, x):
        distances = (x[:, None] - self.centres).square().sum(dim=2)
        return torch.exp(-distances * self.log_sharpness.exp())

    def forward(self, x):
        return self.output(self.encode(x))
