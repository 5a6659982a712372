from functools import partial

import pytest
import torch
from helpers import randomised
from torch import nn
from torch.func import functional_call

from dlzoo.models.cells.convolution import CausalConvolution
from dlzoo.models.cells.gru import GRU
from dlzoo.models.cells.lstm import LSTM
from dlzoo.models.cells.peephole import PeepholeLSTM
from dlzoo.models.cells.rnn import RNN

CELLS = {
    "rnn": RNN,
    "lstm": LSTM,
    "peephole": PeepholeLSTM,
    "gru after": GRU,
    "gru before": partial(GRU, reset="before"),
}


def sequence_and_state(cell, steps=5, batch=2):
    x = torch.randn(steps, batch, cell.input_weight.shape[1])
    return x.double(), torch.randn(cell.state_parts, batch, cell.size).double()


@pytest.mark.parametrize("steps", [1, 6])
@pytest.mark.parametrize(
    ("kind", "stock"), [(RNN, nn.RNN), (LSTM, nn.LSTM), (PeepholeLSTM, nn.LSTM), (GRU, nn.GRU)]
)
def test_a_cell_equals_torchs(kind, stock, steps):
    cell, theirs = randomised(kind(3, 4)), stock(3, 4).double()
    recurrent_bias = torch.zeros_like(cell.bias)
    if kind is GRU:
        recurrent_bias[8:] = cell.reset_bias
    if kind is PeepholeLSTM:
        cell.peepholes.detach().zero_()
    weights = cell.input_weight, cell.recurrent_weight, cell.bias, recurrent_bias
    theirs.load_state_dict(dict(zip(theirs.state_dict(), weights, strict=True)))
    x, state = sequence_and_state(cell, steps)
    h, last = theirs(x, state.split(1) if stock is nn.LSTM else state)
    torch.testing.assert_close(cell(x, state), (h, torch.cat(last) if stock is nn.LSTM else last))


def test_peepholes_follow_graves_equations():
    cell = randomised(PeepholeLSTM(3, 4))
    x, state = sequence_and_state(cell)
    (h, c), (p_i, p_f, p_o) = state, cell.peepholes.chunk(3)
    for step in x:
        i, f, g, o = (step @ cell.input_weight.T + h @ cell.recurrent_weight.T + cell.bias).chunk(
            4, 1
        )
        c = (f + p_f * c).sigmoid() * c + (i + p_i * c).sigmoid() * g.tanh()
        h = (o + p_o * c).sigmoid() * c.tanh()
    torch.testing.assert_close(cell(x, state)[1], torch.stack([h, c]))


def test_the_reset_before_the_product_follows_chos_equations():
    cell = randomised(GRU(3, 4, reset="before"))
    x, state = sequence_and_state(cell)
    h, (U_r, U_z, U_n) = state[0], cell.recurrent_weight.chunk(3)
    for step in x:
        x_r, x_z, x_n = (step @ cell.input_weight.T + cell.bias).chunk(3, 1)
        r, z = (x_r + h @ U_r.T).sigmoid(), (x_z + h @ U_z.T).sigmoid()
        h = z * h + (1 - z) * (x_n + (r * h) @ U_n.T).tanh()
    torch.testing.assert_close(cell(x, state)[1][0], h)


@pytest.mark.parametrize("name", CELLS)
def test_gradcheck(name):
    cell = randomised(CELLS[name](2, 3), std=0.6)
    names, weights = zip(*cell.named_parameters(), strict=True)

    def run(x, state, *weights):
        return functional_call(cell, dict(zip(names, weights, strict=True)), (x, state))

    inputs = [t.requires_grad_() for t in sequence_and_state(cell, steps=4)]
    assert torch.autograd.gradcheck(run, (*inputs, *weights))


@pytest.mark.parametrize("name", CELLS)
@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-4), (True, 0.04)])
def test_large_cells_take_other_kernels_to_the_same_gradients(name, bfloat16, tolerance):
    cell, x, direction = CELLS[name](8, 256), torch.randn(4, 64, 8), torch.randn(4, 64, 256)
    with torch.autocast("cpu", torch.bfloat16, bfloat16):
        h, _ = cell(x)
    quick = torch.autograd.grad((h * direction).sum(), cell.parameters())
    exact = torch.autograd.grad((cell.double()(x.double())[0] * direction).sum(), cell.parameters())
    for got, expected in zip(quick, exact, strict=True):
        assert (got - expected).norm() < tolerance * expected.norm()


def test_a_causal_convolution_equals_conv1d_padded_on_the_left():
    layer, x = randomised(CausalConvolution(2, 4, kernel=3)), torch.randn(6, 5, 2).double()
    padded = nn.functional.pad(x.permute(1, 2, 0), (2, 0))
    expected = nn.functional.conv1d(padded, layer.taps.weight.view(4, 2, 3), layer.taps.bias)
    torch.testing.assert_close(layer(x)[0], expected.relu().permute(2, 0, 1))


def test_the_forget_bias_sets_how_long_an_untrained_cell_remembers():
    for cell in (LSTM(1, 1, forget_bias=3), GRU(1, 1, forget_bias=3)):
        cell.recurrent_weight.detach().zero_()
        _, state = cell(torch.zeros(10, 1, 1), torch.ones(cell.state_parts, 1, 1))
        assert state[-1].item() == pytest.approx(torch.tensor(3.0).sigmoid().item() ** 10)
