"""A unit type of your own: spins, which are -1 or +1.

cd examples
dlzoo train model=rbm model.hidden=16 model.hidden_units._target_=spins.Spin
"""

import torch

import dlzoo


class Spin(dlzoo.Units):
    """p(s) ∝ exp(s·drive). Each tensor has a row for each example and a column for each unit."""

    bounded = True  # so that `lr: auto` is as high as for binary units

    def mean(self, drive, size=None):
        return torch.tanh(drive)

    def sample(self, drive, size=None):
        return 2 * torch.sigmoid(2 * drive).bernoulli() - 1

    def log_partition(self, drive):
        return torch.logaddexp(drive, -drive).sum(dim=-1)

    # The next two are for `evaluate`, which lists the states or anneals from given means.
    def values(self, units):
        return torch.tensor([[-1.0], [1.0]])

    def drive_for(self, mean):
        return mean.clamp(-0.995, 0.995).atanh()
