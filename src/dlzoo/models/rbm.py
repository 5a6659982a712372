"""The restricted Boltzmann machine (Smolensky 1986; Hinton 2002)."""

from torch import Tensor

from dlzoo.errors import DlzooError
from dlzoo.models.covariance import covariance_of
from dlzoo.models.layer import Layer
from dlzoo.models.units import Units, units_for, units_named


class RBM(Layer):
    """p(v, h) ∝ exp(-E), where E(v, h) = -v·a - h·b - v·W·h, plus the units' own energies.

    W, a and b are `weight`, `visible_bias` and `hidden_bias`. `encode` is E[h | v], and `decode`
    is E[v | h].

    Args:
        layout: the number of states of each visible variable, with 0 for a real one. Those come
            first, and `covariance` turns their values into states.
        unit_per_column: whether the layout picks the visible units, in place of `visible_units`.
    """

    own_task = "density"

    def __init__(
        self,
        inputs: int,
        hidden: int | list[int],
        visible_units: str | Units = "binary",
        hidden_units: str | Units = "binary",
        init_std: float = 0.01,
        categories: int = 2,
        layout: list[int] | None = None,
        unit_per_column: bool = False,
        init_gain: float = 0.0,
    ) -> None:
        sizes = [hidden] if isinstance(hidden, int) else hidden
        if len(sizes) != 1:
            raise DlzooError(
                f"An RBM has one hidden layer, but model.hidden={sizes}. "
                "Give one number, or use model=dbn for a stack."
            )
        layout = layout if layout and unit_per_column else []
        visible = units_for(layout) if layout else units_named(visible_units, inputs, categories)
        hidden_type = units_named(hidden_units, sizes[0], categories)
        init_std = max(init_std, init_gain / inputs**0.5) if visible.discrete else init_std
        super().__init__(inputs, sizes[0], visible, hidden_type, init_std)
        self.covariance = covariance_of(layout.count(0))

    @property
    def has_linear_code(self) -> bool:
        return self.hidden.normalisable and not self.hidden.discrete

    @property
    def has_energy(self) -> bool:
        return self.visible.normalisable and self.hidden.normalisable

    @property
    def has_likelihood(self) -> bool:
        """Word counts have another Z for each length of document."""
        return self.has_energy and not self.visible.counts_words

    def require_energy(self, method: str) -> None:
        if not self.has_energy:
            raise DlzooError(f"{method} needs an exact energy, which noisy ReLUs lack. Use Gibbs.")

    def energy(self, v: Tensor, h: Tensor) -> Tensor:
        """E(v, h) for each row of (batch, visible) and (batch, hidden) states."""
        own = self.visible.own_energy(v) + self.hidden.own_energy(h)
        return own - v @ self.visible_bias - (self.hidden_drive(v) * h).sum(dim=1)

    def free_energy(self, v: Tensor) -> Tensor:
        """The energy with the hidden units summed out, so that p(v) = exp(-F(v)) / Z.

        With binary units, F(v) = -v·a - Σ_j softplus(b_j + v·W[:, j]).

        Args:
            v: (batch, visible) states.

        Returns:
            (batch,) free energies in nats.
        """
        summed_out = self.hidden.log_partition(self.hidden_drive(v))
        from_biases = v.to(summed_out.dtype) @ self.visible_bias.to(summed_out.dtype)
        return self.visible.own_energy(v) - from_biases - summed_out
