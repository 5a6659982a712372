"""Dropout (Srivastava et al. 2014), on the quick random bits."""

from torch import Tensor, nn

from dlzoo.kernels.draws import keep_mask


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p):
            return input
        return input * keep_mask(input, self.p).mul_(1 / (1 - self.p))


class SequenceDropout(Dropout):
    """One mask for all steps of a (time, batch, units) sequence."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p):
            return input
        return input * super().forward(input.new_ones(input.shape[1:]))
