"""Making skewed columns more like a Gaussian, by the powers of Yeo & Johnson 2000."""

from typing import NamedTuple

import torch
from torch import Tensor

POWERS = (0.25, 0.5, 0.75, 1.25, 1.5, 1.75)  # beyond these, the inverse would explode
WORTH, CHANCE = 0.02, 3.0  # nats that a power must gain: for each row, and in all


class Unskewing(NamedTuple):
    """y = (t - centre) / spread, where t = ((1 + z)^λ - 1) / λ, mirrored with 2 - λ for z < 0.

    Each field has one number for each column of the standardised values z. λ = 1 changes nothing.
    """

    power: Tensor
    centre: Tensor
    spread: Tensor

    @classmethod
    def fitted(cls, z: Tensor) -> "Unskewing":
        """Each column takes the power under which a Gaussian is likeliest."""
        ones, rows = z.new_ones(z.shape[1]), (~z.isnan()).sum(dim=0).clamp_min(1)
        options = [cls(ones, 0 * ones, ones)]
        for power in POWERS:
            t = options[0]._replace(power=power * ones).applied(z)
            spread = (t - t.nanmean(dim=0)).square().nanmean(dim=0).sqrt()
            options.append(cls(power * ones, t.nanmean(dim=0), spread))
        fits = torch.stack([option._fit(z) for option in options])
        fits[0] += WORTH + CHANCE / rows
        best = fits.nan_to_num(-torch.inf, -torch.inf).argmax(dim=0), torch.arange(len(ones))
        return cls(*(torch.stack(field)[best] for field in zip(*options, strict=True)))

    def applied(self, z: Tensor) -> Tensor:
        power = self._power_at(z)
        return (z.sign() * ((1 + z.abs()) ** power - 1) / power - self.centre) / self.spread

    def undone(self, y: Tensor) -> Tensor:
        power = self._power_at(t := y * self.spread + self.centre)
        return t.sign() * ((1 + power * t.abs()) ** (1 / power) - 1)

    def log_slopes(self, z: Tensor) -> Tensor:
        """log dy/dz."""
        return (self._power_at(z) - 1) * z.abs().log1p() - self.spread.log()

    def _power_at(self, z: Tensor) -> Tensor:
        return self.power.where(z >= 0, 2 - self.power)

    def _fit(self, z: Tensor) -> Tensor:
        return (self.log_slopes(z) - self.applied(z).square() / 2).nanmean(dim=0)
