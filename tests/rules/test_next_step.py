from itertools import pairwise

import pytest
import torch
import torch.nn.functional as F
from helpers import backprop, randomised, training_of

from dlzoo.data.specs.sequences import FrameSpec, next_steps
from dlzoo.data.specs.tokens import TextSpec
from dlzoo.data.splits import Stream
from dlzoo.models import Recurrent
from dlzoo.rules import ThroughTime
from dlzoo.tasks import next_step, task_for
from dlzoo.training.batches import Batches

TEXT, FRAMES = TextSpec((4,), "softmax"), FrameSpec((5, 3), "binary", next_frame=True)


def test_the_cross_entropy_and_its_gradient_are_torchs():
    scores = (30 * torch.randn(3, 4, 6)).requires_grad_()  # some probabilities underflow
    y = torch.randint(-1, 6, (3, 4))
    ours = task_for(None, TEXT).step_nll(scores, y)
    stock = F.cross_entropy(scores.transpose(1, 2), y, ignore_index=-1, reduction="none")
    torch.testing.assert_close(ours, stock)
    gradients = (torch.autograd.grad(loss.square().mean(), scores) for loss in (ours, stock))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("frames", [False, True])
def test_padding_changes_no_loss_or_gradient(frames):
    model = Recurrent((5, 3) if frames else (5,), 3, "gru", [4])
    examples = [torch.rand(n, 3).round() if frames else torch.randint(3, (n,)) for n in (2, 6, 4)]

    def loss_and_gradient(examples):
        split = next_steps(examples)
        model.zero_grad()
        loss = backprop(model, ThroughTime, FRAMES if frames else TEXT, restart=1)(split.x, split.y)
        return torch.cat([loss[None], *(p.grad.flatten() for p in model.parameters())])

    alone = sum((len(e) - 1) * loss_and_gradient([e]) for e in examples) / 9
    torch.testing.assert_close(loss_and_gradient(examples), alone)


@pytest.mark.parametrize(("restart", "first_step"), [(0, 0), (1, 4)])
def test_a_window_goes_on_from_the_last_ones_state_unless_it_restarts(restart, first_step):
    model = randomised(Recurrent((4,), 5, "lstm", [3])).float()
    tokens, rule = torch.randint(5, (2, 9)), backprop(model, ThroughTime, TEXT, restart=restart)
    rule(tokens[:, :4], tokens[:, 1:5])
    second = rule(tokens[:1, 4:8], tokens[:1, 5:])
    scores, _ = model.every_step(tokens[:1, first_step:8])
    torch.testing.assert_close(second, F.cross_entropy(scores[0, -4:], tokens[0, 5:]))


def text_training(tmp_path, settings=""):
    (tmp_path / "x.txt").write_text("".join(chr(97 + n) for n in torch.randint(9, (2000,))))
    return training_of(f"model=lstm dataset=text dataset.path=x.txt dataset.window=7 {settings}")


def test_each_place_in_a_batch_reads_on_through_the_text_and_an_epoch_reads_it_once(tmp_path):
    training = text_training(tmp_path, "trainer.batch_size=10")
    count = len(training.data.train)
    order = Batches(training.stages[0], training.data, training.augment, 0).order(epoch=3)
    assert sorted(torch.cat(order).tolist()) == list(range(count))
    for earlier, later in pairwise(order):
        assert later.tolist() == ((earlier[: len(later)] + 1) % count).tolist()


@pytest.mark.parametrize("context", [None, 30])
def test_text_is_scored_on_every_token_with_the_state_that_the_context_allows(tmp_path, context):
    training = text_training(tmp_path, f"model.hidden=5 dataset.context={context or 'null'}")
    model, test = randomised(training.model).float().eval(), training.data.test
    assert isinstance(test, Stream) == (context is None)
    x, y = test.x.flatten()[:99].long(), test.y.flatten()[:99].long()
    scores = torch.cat([model.every_step(piece[None])[0][0] for piece in x.split(context or 99)])
    metrics, nll = task_for(model, training.data.spec).score(test, "t"), F.cross_entropy(scores, y)
    assert metrics == pytest.approx({"t/nll": nll.item(), "t/perplexity": nll.exp().item()}, 1e-5)


def test_a_long_text_is_scored_in_lanes_that_each_carry_their_state(tmp_path, monkeypatch):
    training = text_training(tmp_path, "model.hidden=5")
    model, spec, test = (
        randomised(training.model).float().eval(),
        training.data.spec,
        training.data.test,
    )
    nats = [task_for(model, spec).score(lane, "t")["t/nll"] for lane in (test[:8], test[8:])]
    monkeypatch.setattr(next_step, "LANE_TOKENS", 50)
    assert task_for(model, spec).score(test, "t")["t/nll"] == pytest.approx(
        (56 * nats[0] + 43 * nats[1]) / 99
    )
