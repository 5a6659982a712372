"""The peephole LSTM over a whole sequence, with its own backward pass."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

from dlzoo.kernels.products import accumulator, linear
from dlzoo.kernels.recurrent import (
    Outputs,
    backwards,
    history,
    outer_sum,
    through_sigmoid,
    through_tanh,
)


def peephole_lstm(cell: Any, x: Tensor, state: Tensor, W: Tensor, U: Tensor, b: Tensor) -> Outputs:
    p = cell.peepholes.to(x.dtype).view(3, -1)
    h, c = _ThroughTime.apply(linear(x, W, b), state[0], state[1], U, p)
    return h, torch.stack([h[-1], c])


class _ThroughTime(Function):
    """The loops hold only what must wait for the step before. All else is done for all steps."""

    @staticmethod
    def forward(
        ctx: Any, drive: Tensor, h0: Tensor, c0: Tensor, U: Tensor, p: Tensor
    ) -> tuple[Tensor, Tensor]:
        gates = drive.clone()
        by_gate = gates.unflatten(2, (4, -1))  # (time, batch, gate, size)
        hs, cs = history(h0, len(drive)), history(c0, len(drive))
        squashed, add_recurrent = torch.empty_like(cs[1:]), accumulator(U.t(), len(h0))
        p_if, p_o, h, c = p[:2], p[2], h0, c0
        for a, i_and_f, i, f, g, o, tanh_c, next_c, next_h in zip(
            gates, by_gate[:, :, :2], *by_gate.unbind(2), squashed, cs[1:], hs[1:], strict=True
        ):
            add_recurrent(a, h)
            i_and_f.addcmul_(p_if, c.unsqueeze(1)).sigmoid_()
            c = torch.mul(f, c, out=next_c).addcmul_(i, g.tanh_())
            o.addcmul_(p_o, c).sigmoid_()
            h = torch.mul(o, torch.tanh(c, out=tanh_c), out=next_h)
        ctx.save_for_backward(by_gate, hs, cs, squashed, U, p)
        return hs[1:], c

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_output: Tensor, d_last_c: Tensor) -> tuple[Tensor, ...]:
        by_gate, hs, cs, squashed, U, p = ctx.saved_tensors
        i, f, g, o = by_gate.unbind(2)
        # First ∂c/∂drive for i, f and g, and ∂h/∂drive for o. The loop makes them gradients.
        d_gates = torch.empty_like(by_gate)
        d_i, d_f, d_g, d_o = d_gates.unbind(2)
        through_sigmoid(g, i, grad_input=d_i)
        through_sigmoid(cs[:-1], f, grad_input=d_f)
        through_tanh(i, g, grad_input=d_g)
        through_sigmoid(squashed, o, grad_input=d_o)
        h_by_c = through_tanh(o, squashed).addcmul_(d_o, p[2])
        c_by_earlier_c = torch.addcmul(f, d_i, p[0]).addcmul_(d_f, p[1])

        d_hs, d_c = F.pad(d_output, (0, 0, 0, 0, 1, 0)), d_last_c.clone()
        d_drive, d_c_of_gates = d_gates.flatten(2), d_c.unsqueeze(1)
        add_recurrent = accumulator(U, len(d_c))
        for d_h, d_earlier_h, d_a, d_ifg, d_out, to_c, carry in backwards(
            d_hs[1:], d_hs[:-1], d_drive, d_gates[:, :, :3], d_o, h_by_c, c_by_earlier_c
        ):
            d_c.addcmul_(d_h, to_c)
            d_ifg.mul_(d_c_of_gates)
            d_out.mul_(d_h)
            d_c.mul_(carry)
            add_recurrent(d_earlier_h, d_a)

        seen = ((d_i, cs[:-1]), (d_f, cs[:-1]), (d_o, cs[1:]))
        d_p = torch.stack([(d_gate * c).sum(dim=(0, 1)) for d_gate, c in seen])
        return d_drive, d_hs[0], d_c, outer_sum(d_drive, hs[:-1]), d_p
