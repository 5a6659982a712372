"""The GRU over a whole sequence, with its own backward pass."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

from dlzoo.kernels.products import accumulator, linear
from dlzoo.kernels.recurrent import (
    Outputs,
    backwards,
    by_torch,
    history,
    outer_sum,
    through_sigmoid,
    through_tanh,
)


def gru(cell: Any, x: Tensor, state: Tensor, W: Tensor, U: Tensor, b: Tensor) -> Outputs:
    # Torch's own is fused on a GPU, and on a CPU is quicker only for a single step.
    if cell.reset_bias is not None and (len(x) == 1 or not x.is_cpu):
        recurrent_bias = F.pad(cell.reset_bias.to(x.dtype), (2 * cell.size, 0))
        if len(x) > 1:
            return by_torch(torch.gru, x, state, W, U, b, recurrent_bias)
        h = torch.gru_cell(x[0], state[0], W, U, b, recurrent_bias)[None]
        return h, h
    parts = [2 * cell.size, cell.size]
    drives = [linear(x, *pair) for pair in zip(W.split(parts), b.split(parts), strict=True)]
    if cell.reset_bias is None:
        h = _ResetBefore.apply(*drives, state[0], *U.split(parts))
    else:
        h = _ResetAfter.apply(*drives, state[0], U, cell.reset_bias.to(x.dtype))
    return h, h[-1:]


class _ResetAfter(Function):
    @staticmethod
    def forward(
        ctx: Any, drive_rz: Tensor, drive_n: Tensor, h: Tensor, U: Tensor, reset_bias: Tensor
    ) -> Tensor:
        gates = torch.cat([drive_rz, reset_bias.expand_as(drive_n)], dim=2)  # r, z, U·h₋ + b'
        hs, ns = history(h, len(gates)), torch.empty_like(drive_n)
        add_recurrent, rzs = accumulator(U.t(), len(h)), gates[..., : drive_rz.shape[2]]
        for a, rz, r, z, u, from_x, n, next_h in zip(
            gates, rzs, *gates.chunk(3, dim=2), drive_n, ns, hs[1:], strict=True
        ):
            add_recurrent(a, h)
            rz.sigmoid_()
            torch.addcmul(from_x, r, u, out=n).tanh_()
            h = torch.lerp(n, h, z, out=next_h)
        ctx.save_for_backward(gates, ns, hs, U)
        return hs[1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor, ...]:
        gates, ns, hs, U = ctx.saved_tensors
        rs, zs, us = gates.chunk(3, dim=2)
        # First ∂h/∂drive of each part. The loop makes them gradients.
        d_gates, d_n = torch.empty_like(gates), through_tanh(1 - zs, ns)
        d_r, d_z, d_u = d_gates.chunk(3, dim=2)
        through_sigmoid(d_n * us, rs, grad_input=d_r)
        through_sigmoid(hs[:-1] - ns, zs, grad_input=d_z)
        torch.mul(d_n, rs, out=d_u)

        d_hs, add_recurrent = F.pad(d_output, (0, 0, 0, 0, 1, 0)), accumulator(U, hs.shape[1])
        for d_h, d_earlier_h, d_a, by_gate, z in backwards(
            d_hs[1:], d_hs[:-1], d_gates, d_gates.unflatten(2, (3, -1)), zs
        ):
            by_gate.mul_(d_h.unsqueeze(1))
            add_recurrent(d_earlier_h.addcmul_(d_h, z), d_a)

        d_rz, d_U = d_gates[..., : 2 * hs.shape[2]], outer_sum(d_gates, hs[:-1])
        return d_rz, d_n.mul_(d_hs[1:]), d_hs[0], d_U, d_u.sum(dim=(0, 1))


class _ResetBefore(Function):
    @staticmethod
    def forward(
        ctx: Any, drive_rz: Tensor, drive_n: Tensor, h: Tensor, U_rz: Tensor, U_n: Tensor
    ) -> Tensor:
        rzs, ns = drive_rz.clone(), drive_n.clone()
        hs, reset_hs = history(h, len(ns)), torch.empty_like(ns)
        add_to_gates, add_to_candidate = accumulator(U_rz.t(), len(h)), accumulator(U_n.t(), len(h))
        for rz, r, z, n, reset_h, next_h in zip(
            rzs, *rzs.chunk(2, dim=2), ns, reset_hs, hs[1:], strict=True
        ):
            add_to_gates(rz, h).sigmoid_()
            add_to_candidate(n, torch.mul(r, h, out=reset_h)).tanh_()
            h = torch.lerp(n, h, z, out=next_h)
        ctx.save_for_backward(rzs, ns, hs, reset_hs, U_rz, U_n)
        return hs[1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor, ...]:
        rzs, ns, hs, reset_hs, U_rz, U_n = ctx.saved_tensors
        rs, zs = rzs.chunk(2, dim=2)
        # First ∂(r·h₋)/∂drive for r, and ∂h/∂drive for z and n. The loop makes them gradients.
        d_rzs, d_ns = torch.empty_like(rzs), through_tanh(1 - zs, ns)
        d_rs, d_zs = d_rzs.chunk(2, dim=2)
        through_sigmoid(hs[:-1], rs, grad_input=d_rs)
        through_sigmoid(hs[:-1] - ns, zs, grad_input=d_zs)

        d_hs, batch = F.pad(d_output, (0, 0, 0, 0, 1, 0)), hs.shape[1]
        add_from_gates, add_from_candidate = accumulator(U_rz, batch), accumulator(U_n, batch)
        for d_h, d_earlier_h, d_rz, d_r, d_z, d_n, d_reset_h, r, z in backwards(
            d_hs[1:], d_hs[:-1], d_rzs, d_rs, d_zs, d_ns, torch.zeros_like(ns), rs, zs
        ):
            d_r.mul_(add_from_candidate(d_reset_h, d_n.mul_(d_h)))
            d_z.mul_(d_h)
            add_from_gates(d_earlier_h.addcmul_(d_h, z).addcmul_(d_reset_h, r), d_rz)
        return d_rzs, d_ns, d_hs[0], outer_sum(d_rzs, hs[:-1]), outer_sum(d_ns, reset_hs)
