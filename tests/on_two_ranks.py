"""Run by torchrun for test_distributed.py. Rank 0 writes what each check found."""

import io
import itertools
import json
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import torch
from helpers import EVERY_RULE, FEW_DIGITS, Saver, training_of

import dlzoo
from dlzoo.kernels import draws
from dlzoo.runtime import distributed, random
from dlzoo.training.batches import Batches
from dlzoo.training.loop import Observer

PLAIN = "trainer.epochs=1 trainer.batch_size=9"
RBM = f"model=rbm model.hidden=8 {FEW_DIGITS} {PLAIN}"
JOINED = {
    "backprop": f"model=mlp model.hidden=8 {FEW_DIGITS} {PLAIN} trainer.clip=0.1",
    "padded sequences": f"{EVERY_RULE['gru']} model.recurrent_dropout=0",
    "carried state": (
        f"{EVERY_RULE['gru before']} model.recurrent_dropout=0 model.dropout=0 trainer.restart=0"
    ),
    "perceptron": EVERY_RULE["perceptron"],
    "cd": RBM,
    "centred pcd": f"{RBM} trainer.persistent=true trainer.centred=true trainer.sparsity=0.1",
}


def draws_by_row():
    """Each row of the joined batch gets the same draws, whichever rank holds it."""
    calls = itertools.count()

    def uniform_like(x, fine=False):
        table = torch.rand(16, x.shape[1], generator=random.generator(next(calls)))
        return table[distributed.rank :: distributed.ranks][: len(x)].clone()

    return patch.object(draws, "uniform_like", uniform_like)


def gradients(settings):
    """Those of the first five updates."""
    training, found = training_of(settings), []
    [optimization] = training.remaining
    batches = Batches(optimization.stage, training.data, training.augment, seed=0)
    with draws_by_row():
        for step, (x, y) in enumerate(batches.gather(batches.order(0)[:5])):
            optimization.update(x, y, step)
            found += [p.grad.flatten().clone() for p in optimization.parameters]
    return torch.cat(found)


def weights(training):
    return torch.cat([tensor.flatten() for tensor in training.model.state_dict().values()])


def whole_and_resumed(settings):
    (whole := training_of(settings)).run(saver := Saver(whole))
    state = torch.load(io.BytesIO(saver.checkpoints[-2]), weights_only=True)
    (resumed := training_of(settings)).load_state_dict(state)
    resumed.run(Observer())
    chains = [rule.get("visible") for rule in (state["rule"], *state["other_ranks"])]
    return {
        "ranks agree": torch.equal(*distributed.from_each(weights(whole))),
        "resumes exactly": torch.equal(weights(resumed), weights(whole)),
        "chains differ": chains[0] is None or not torch.equal(*(c[..., :4, :] for c in chains)),
    }


def main():
    torch.set_num_threads(1)
    alone = {name: gradients(settings) for name, settings in JOINED.items()}
    with distributed.joined():
        gaps = {
            n: ((gradients(s) - alone[n]).norm() / alone[n].norm()).item()
            for n, s in JOINED.items()
        }
        rules = {name: whole_and_resumed(settings) for name, settings in EVERY_RULE.items()}
        with seeded_streams() as streams:
            training_of(JOINED["cd"]).run(Observer())
        found = {"gaps": gaps, "rules": rules, "draws": distributed.from_each(streams[0])}
        try:
            dlzoo.fit("model=perceptron")
        except dlzoo.DlzooError as error:
            found["refusal"] = str(error)
        dlzoo.fit(*sys.argv[1:])
        if distributed.rank == 0:
            Path("found.json").write_text(json.dumps(found))


@contextmanager
def seeded_streams():
    """The first number of each draw."""
    firsts, usual = [], draws.uniform_like

    def noting(x, fine=False):
        firsts.append((drawn := usual(x, fine)).flatten()[0].item())
        return drawn

    with patch.object(draws, "uniform_like", noting):
        yield firsts


if __name__ == "__main__":
    main()
