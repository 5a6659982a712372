"""Oracles and small set-ups that many tests share."""

import functools
import io
import itertools
import logging
import subprocess
import sys
import time
from pathlib import Path

import torch
from scipy.stats import chisquare

import dlzoo
from dlzoo.config.compose import compose
from dlzoo.config.stages import BackpropSettings, UpDownSettings
from dlzoo.data.specs.spec import Spec
from dlzoo.models import RBM
from dlzoo.rules import Backprop
from dlzoo.runs import checkpoints
from dlzoo.runs.building import prepare
from dlzoo.tasks import task_for
from dlzoo.training.loop import Observer

TINY_DBN = [
    "device=cpu",
    "model.hidden=[32,24]",
    "trainer.pretrain.epochs=4",
    "trainer.finetune.epochs=12",
]


def binary_states(units):
    """(2^units, units), in the order of the numbers that they spell."""
    return torch.tensor(list(itertools.product([0, 1], repeat=units)), dtype=torch.float64)


def randomised(model, std=1.0):
    """In float64, with weights large enough to show a wrong sign."""
    for parameter in model.double().parameters():
        parameter.detach().normal_(0, std)
    return model


def tiny_rbm(visible=4, hidden=3, **units):
    return randomised(RBM(visible, hidden, **units))


@torch.no_grad()
def with_planted_mode(excess, lit):
    """An RBM and its data. Hidden unit 0 lights `lit` pixels that the data never has on.

    That mode is `excess` nats heavier than all the rest, and no Gibbs chain passes between them.
    """
    rbm = RBM(60, 9, init_std=0.2)
    rbm.visible_bias[:lit], rbm.weight[:, 0], rbm.weight[:lit] = -12, 0, 0
    rbm.weight[:lit, 0] = 24
    rbm.hidden_bias[0] = excess - 12 * lit
    hidden = torch.rand(300, 9).round().index_fill(1, torch.tensor([0]), 0)
    return rbm, rbm.decode(hidden).bernoulli()


def joint_distribution(rbm):
    """p(v, h) of a binary RBM, from its energy alone."""
    v, h = binary_states(len(rbm.visible_bias)), binary_states(len(rbm.hidden_bias))
    minus_energy = v @ rbm.weight @ h.T + (v @ rbm.visible_bias)[:, None] + h @ rbm.hidden_bias
    return minus_energy.flatten().softmax(0).view_as(minus_energy)


def assert_distributed_as(states, probabilities):
    """A chi-squared test of binary states against probabilities in `binary_states` order."""
    numbers = states.long() @ 2 ** torch.arange(states.shape[1] - 1, -1, -1)
    counts = numbers.bincount(minlength=len(probabilities))
    assert chisquare(counts, probabilities.detach() * len(states)).pvalue > 1e-3


def training_of(settings):
    return prepare(compose(["device=cpu", *settings.split()]))


def trained(settings, observer=None):
    """The finished `Training`, with no run folder."""
    training = training_of(settings)
    training.run(observer or Observer())
    return training


def assert_same_weights(model, other):
    torch.testing.assert_close(model.state_dict(), other.state_dict(), rtol=0, atol=0)


def enumerated(rbm):
    """The visible states of any discrete RBM, and their unnormalised log p from its energy alone.

    Word counts are those of two-word documents, each of which stands for all its orders.
    """

    def states(units, count):
        if units.group == 1:
            return binary_states(count)
        group, every = units.group or count, binary_states(count)
        return every[(every.unflatten(1, (-1, group)).sum(dim=2) == 1).all(dim=1)]

    v, h = states(rbm.visible, len(rbm.visible_bias)), states(rbm.hidden, len(rbm.hidden_bias))
    words, orders = 1, torch.ones(1)
    if rbm.visible.group is None:
        words, (v, orders) = 2, (v[:, None] + v).flatten(0, 1).unique(dim=0, return_counts=True)
    minus_energy = (
        v @ rbm.weight @ h.T + (v @ rbm.visible_bias)[:, None] + words * h @ rbm.hidden_bias
    )
    return v, minus_energy.logsumexp(dim=1).detach() + orders.log()


def contrastive(**changes):
    return _usual_contrastive().model_copy(update=changes)


@functools.cache
def _usual_contrastive():
    return UpDownSettings(**compose(["model=rbm"]).trainer.arguments)


def backprop(model, kind=Backprop, spec=None, dtype=torch.float32, **settings):
    """A rule for this model, which classifies unless it or the spec says otherwise."""
    usual = BackpropSettings(**compose(["model=mlp"]).trainer.arguments)
    task = task_for(model, spec or Spec((1,), "binary", classes=[0, 1]))
    return kind(model, task, usual.model_copy(update=settings), dtype)


def _one_stage(settings):
    return f"{settings} trainer.epochs=3 trainer.batch_size=9"


def _stack(settings):
    each = "trainer.{0}.epochs=3 trainer.{0}.batch_size=9"
    return f"model.hidden=[12,6] {each.format('pretrain')} {each.format('finetune')} {settings}"


FEW_DIGITS = "dataset.val_size=1250"  # which leaves 187, in batches of 8 and 9
TINY_TEXT = "dataset=text dataset.path=x.txt dataset.window=3 model.hidden=4"
_ADAM = "trainer.optimizer=Adam trainer.optimizer.betas=[0.8,0.9]"
_RBM = f"model=rbm model.hidden=8 {FEW_DIGITS}"
# Every rule, sampler, cell and optimizer that the defaults use. Those on text read x.txt.
EVERY_RULE = {
    "perceptron": _one_stage(f"model=perceptron {FEW_DIGITS}"),
    "mlp": _one_stage(f"model=mlp model.hidden=8 model.dropout=0.2 {FEW_DIGITS} augment.rotate=9"),
    "adversarial": _one_stage(f"model=mlp model.hidden=8 trainer.adversarial=0.3 {FEW_DIGITS}"),
    "lenet5": _one_stage(f"model=lenet5 {FEW_DIGITS}"),
    "cnn": _one_stage(f"model=cnn model.channels=[4] {FEW_DIGITS} {_ADAM}"),
    "muon": _one_stage(f"model=mlp model.hidden=8 {FEW_DIGITS} trainer.optimizer=Muon"),
    "rnn": _one_stage(f"model=rnn model.hidden=4 {FEW_DIGITS}"),
    "lstm": _one_stage(f"model=cnn_lstm {TINY_TEXT} dataset.context=9 model.channels=[4]"),
    "peephole": _one_stage(f"model=peephole_lstm {TINY_TEXT} model.recurrent_dropout=0.2"),
    "gru": _one_stage("model=gru model.hidden=4 dataset=reber dataset.val_size=400"),
    "gru before": _one_stage(f"model=gru model.reset=before {TINY_TEXT}"),
    "cd-3": _one_stage(f"{_RBM} trainer.gibbs_steps=3 trainer.sparsity=0.1"),
    "pcd": _one_stage(f"{_RBM} trainer.persistent=true trainer.centred=true precision=bfloat16"),
    "tempering": _one_stage(f"{_RBM} trainer.sampler=tempering trainer.temperatures=3"),
    "metropolis": _one_stage(f"{_RBM} trainer.sampler=metropolis trainer.block=32"),
    "softmax": _one_stage(f"{_RBM} +model.visible_units=softmax trainer.persistent=true"),
    "dbn": _stack(f"model=dbn {FEW_DIGITS}"),
    "up-down": _stack(f"trainer=up_down trainer.finetune.discriminative=1 {FEW_DIGITS}"),
    "autoencoder": _stack(f"model=autoencoder {FEW_DIGITS}"),
    "few labels": _one_stage("model=mlp model.hidden=8 dataset.labels=30").replace("=9", "=400"),
    "dbm": _one_stage(_stack(f"model=dbm {FEW_DIGITS} trainer.gibbs_steps=2")).replace("=9", "=40"),
    "conv": _stack(
        f"model=conv_dbn model.channels=[3,4] trainer.pretrain.persistent=true {FEW_DIGITS}"
    ),
    "stacked": _stack(f"model=stacked_autoencoder {FEW_DIGITS}"),
}


def write_tiny_text():
    Path("x.txt").write_text("To be, or not to be. " * 30)


def fit_and_save_often(words, started):
    """For a process that is about to be killed."""
    torch.set_num_threads(1)
    logging.getLogger("dlzoo").setLevel("WARNING")
    checkpoints.SECONDS_BETWEEN_CHECKPOINTS = 0
    started.set()
    dlzoo.fit(*words)


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.005)


def logged(run, text):
    return lambda: (log := Path(run, "train.log")).exists() and text in log.read_text()


def spawn(*arguments):
    """A Python command in a process group of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([sys.executable, *map(str, arguments)], start_new_session=True, **pipes)


class Saver(Observer):
    """Keeps every checkpoint."""

    def __init__(self, training):
        self.training, self.checkpoints = training, []

    def advanced(self, step):
        torch.save(self.training.state_dict(), file := io.BytesIO())
        self.checkpoints.append(file.getvalue())
        torch.rand(3)  # an observer's draws must not matter
