"""Contrastive divergence with shared filters (Lee, Grosse, Ranganath & Ng 2009). No autograd."""

import torch
from torch import Tensor
from torch.nn.grad import conv2d_weight

from dlzoo.config.stages import ContrastiveSettings
from dlzoo.errors import DlzooError
from dlzoo.models.conv_rbm import ConvRBM
from dlzoo.rules.rule import Rule


class ConvolutionalCD(Rule):
    """ΔWᵏ ∝ (v ⋆ hᵏ)_data - (v ⋆ hᵏ)_model, as a mean over the batch and the filter's places.

    Sparsity moves only the hidden biases. The loss is the squared gap between the mean activities.
    """

    replayable = True

    def __init__(
        self,
        model: ConvRBM,
        settings: ContrastiveSettings,
        dtype: torch.dtype,
    ) -> None:
        if settings.sampler != "gibbs" or settings.centred is True:
            raise DlzooError(
                "A convolutional RBM takes sampler=gibbs and centred=false. Set those."
            )
        self.rbm, self.settings, self.dtype = model, settings, dtype
        self.chains: dict[str, Tensor] = {}

    @torch.no_grad()
    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        rbm, settings, v = self.rbm, self.settings, x.flatten(1)
        h = rbm.hidden.mean(rbm.hidden_drive(v))
        data, model = self.statistics(v, h), self.statistics(*self.negative_phase(h))
        dW, da, db = (of_model - of_data for of_data, of_model in zip(data, model, strict=True))
        loss = da.dot(da) + db.dot(db)
        if settings.sparsity is not None:
            db = db + settings.sparsity_cost * (data[2] - settings.sparsity)
        rbm.weight.grad = torch.empty_like(rbm.weight).copy_(dW)
        rbm.visible_bias.grad, rbm.hidden_bias.grad = da, db
        return loss

    def negative_phase(self, h: Tensor) -> tuple[Tensor, Tensor]:
        """As in Hinton's CD-1, a single step from the data ends at the pixels' means."""
        rbm, settings, count = self.rbm, self.settings, len(h)
        is_cd1 = settings.gibbs_steps == 1 and not settings.persistent
        h = self.chains.get("hidden", h)
        for _ in range(settings.gibbs_steps):
            drive = rbm.visible_drive(rbm.hidden.drawn(h))
            v = rbm.visible.mean(drive) if is_cd1 else rbm.visible.sample(drive)
            h = rbm.hidden.mean(rbm.hidden_drive(v))
        if settings.persistent:
            self.chains = {"hidden": h}
        return v[:count], h[:count]

    def statistics(self, v: Tensor, h: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """What W, a and b multiply in the energy, for each example and each place of a filter."""
        rbm, precise = self.rbm, self.rbm.weight.dtype
        images, maps = rbm.as_images(v), rbm.hidden.as_maps(h)
        places = maps[:, 0].numel()
        products = conv2d_weight(images, rbm.weight.shape, maps).to(precise)
        of_maps = h.sum(dim=0).view(-1, len(rbm.hidden_bias)).sum(dim=0, dtype=precise)
        return (
            products / places,
            images.sum(dim=(0, 2, 3), dtype=precise) / places,
            of_maps / places,
        )

    @torch.no_grad()
    def start_epoch(self, x: Tensor, y: Tensor | None) -> None:
        """Untrained biases start at the data's means, and at the sparsity that is wanted."""
        rbm, settings, (a, b) = (
            self.rbm,
            self.settings,
            (self.rbm.visible_bias, self.rbm.hidden_bias),
        )
        if settings.base_rates and a.requires_grad and not a.any():
            a.copy_(rbm.visible.drive_for(x.reshape(-1, *rbm.shape).mean(dim=(0, 2, 3))))
        if settings.sparsity and b.requires_grad and not b.any():
            b.fill_(settings.sparsity).log_()

    def state_dict(self) -> dict[str, Tensor]:
        return dict(self.chains)

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.chains = {name: h.to(self.dtype) for name, h in state.items()}
