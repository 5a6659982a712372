import pytest
import torch
from helpers import randomised
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from dlzoo.data.specs.sequences import padded
from dlzoo.models import Attention, Recurrent
from dlzoo.models.generation import continuation

KINDS = [
    {"cell": "rnn"},
    {"cell": "lstm"},
    {"cell": "peephole_lstm"},
    {"cell": "gru"},
    {"cell": "gru", "reset": "before"},
    {"cell": "lstm", "channels": [3, 2]},
    {"cell": "lstm", "channels": [3], "kernel": 1},
]


def model_of(kind, shape=(9, 2), outputs=3):
    return randomised(Recurrent(shape, outputs, hidden=[4, 3], **kind), std=0.7).eval()


@pytest.mark.parametrize("kind", KINDS)
def test_an_output_depends_on_every_earlier_input_and_no_later_one(kind):
    model, x = model_of(kind), torch.randn(1, 6, 2).double()
    jacobian = torch.autograd.functional.jacobian(lambda x: model.every_step(x)[0], x)
    depends = jacobian.abs().sum(dim=(0, 2, 3, 5)) > 0  # (output step, input step)
    assert not depends.triu(1).any()
    assert depends[-1, 0] or "channels" in kind  # where a ReLU may be off


@pytest.mark.parametrize("kind", KINDS)
@given(cut=st.integers(1, 8))
def test_reading_on_from_a_state_equals_reading_all_at_once(kind, cut):
    model, x = model_of(kind, shape=(9,)), torch.randint(3, (2, 9))
    early, state = model.every_step(x[:, :cut])
    late, _ = model.every_step(x[:, cut:], state)
    torch.testing.assert_close(torch.cat([early, late], dim=1), model.every_step(x)[0])


@pytest.mark.parametrize("kind", KINDS)
@given(lengths=st.lists(st.integers(1, 7), min_size=1, max_size=4))
def test_padding_changes_no_answer(kind, lengths):
    model, sequences = model_of(kind), [torch.randn(n, 2).double() for n in lengths]
    alone = torch.cat([model(sequence[None]) for sequence in sequences])
    torch.testing.assert_close(model(padded(sequences)), alone)


def test_an_image_is_read_row_by_row():
    model, images = model_of({"cell": "gru"}, shape=(3, 5, 4)), torch.rand(2, 3, 5, 4).double()
    rows = torch.stack([images[:, :, row].flatten(1) for row in range(5)], dim=1)
    torch.testing.assert_close(model(images), model(rows))


def test_tied_tokens_have_one_matrix():
    model = Recurrent((9,), 100, "rnn", [10], tied=True)
    assert sum(p.numel() for p in model.parameters()) == 100 * 10 + 100 + 2 * 10 * 10 + 10


@pytest.mark.parametrize(("temperature", "top_k"), [(1, None), (2.5, None), (0.8, 2)])
def test_tokens_are_drawn_from_the_tempered_softmax_of_the_best(temperature, top_k):
    model, scores = Recurrent((1,), 4, "rnn", [1]), torch.tensor([0.0, 1.5, -1, 1])
    model.output.load_state_dict({"weight": torch.zeros(4, 1), "bias": scores})
    counts = continuation(model, torch.tensor([0]), 1500, temperature, top_k).bincount(minlength=4)
    best, allowed = scores.topk(top_k or 4)
    assert counts[allowed].sum() == 1500
    assert chisquare(counts[allowed], (best.double() / temperature).softmax(0) * 1500).pvalue > 1e-3


def test_each_note_is_drawn_with_its_own_probability():
    model, scores = Recurrent((1, 2), 2, "rnn", [1]), torch.tensor([-1.0, 2])
    model.output.load_state_dict({"weight": torch.zeros(2, 1), "bias": scores})
    frames = continuation(model, torch.zeros(1, 2), 1500)
    torch.testing.assert_close(frames.mean(0), scores.sigmoid(), atol=4 * 0.5 / 1500**0.5, rtol=0)


def test_at_temperature_0_each_token_is_the_best_after_all_before_it():
    model, prompt = model_of({"cell": "lstm"}, (9,), outputs=7), torch.tensor([3, 1, 4])
    text = torch.cat([prompt, continuation(model, prompt, 8, temperature=0)])
    assert model.every_step(text[None])[0][0, 2:-1].argmax(dim=1).tolist() == text[3:].tolist()


def test_the_first_glance_follows_bahdanaus_equations():
    model = randomised(Attention((1, 8, 12), 5, 3, [2], 3, [6]), std=0.3).eval()
    x = torch.rand(2, 1, 8, 12).double()
    scores, weights = model.attend(x)
    h, zero = model.annotate(x), torch.zeros(2, 6).double()
    alpha = (torch.tanh(model.U(h)) @ model.v.weight[0]).softmax(dim=1)
    c = torch.einsum("bj,bjh->bh", alpha, h)
    s, _ = model.decoder(torch.cat([zero, c], dim=1))
    second = (torch.tanh(model.W(s)[:, None] + model.U(h)) @ model.v.weight[0]).softmax(dim=1)
    torch.testing.assert_close(weights[:, :2], torch.stack([alpha, second], dim=1))
    torch.testing.assert_close(scores[:, 0], model.output(torch.cat([s, c], dim=1)))
