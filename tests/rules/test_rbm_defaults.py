"""What an RBM learns under default settings."""

import numpy as np
import pytest
import torch
from helpers import contrastive, tiny_rbm, trained, training_of, with_planted_mode

from dlzoo.evaluation.partition import exact_log_z
from dlzoo.rules.negative_phase import NegativePhase
from dlzoo.sklearn import BernoulliRBM
from dlzoo.training.loop import Observer


def sparse_rows(count, width):
    """Each row has a few of its own topic's 20 columns on."""
    rng, topics = np.random.default_rng(0), np.arange(count) % 4
    rows = np.zeros((count, width), np.uint8)
    rows[np.arange(count)[:, None], 20 * topics[:, None] + rng.integers(20, size=(count, 10))] = 1
    return rows, topics


def tells_topics_apart(codes, topics):
    distances = torch.cdist(*[torch.as_tensor(codes)] * 2).fill_diagonal_(torch.inf)
    return np.ptp(np.asarray(codes), axis=0).max() > 0.3 and (
        (topics[distances.argmin(dim=1)] == topics).mean() > 0.95
    )


@pytest.mark.parametrize("width", [4000, 30_000])
def test_codes_of_sparse_rows_tell_them_apart(width):
    rows, topics = sparse_rows(200, width)
    np.save("x.npy", rows)
    rbm = trained(
        "model=rbm dataset=arrays dataset.path=x.npy model.hidden=16 trainer.epochs=30 "
        "trainer.tracking=0 trainer.gibbs_steps=2"
    )
    assert tells_topics_apart(rbm.model.encode(torch.tensor(rows).float()).detach(), topics)


def test_so_do_the_estimators():
    rows, topics = sparse_rows(200, 4000)
    assert tells_topics_apart(BernoulliRBM(32, random_state=0).fit_transform(rows), topics)


@pytest.mark.parametrize("persistent", ["false", "true"])
def test_scouts_remove_a_mode_that_the_chains_never_visit(persistent):
    def mode_after(scouts):
        rbm, data = with_planted_mode(excess=20, lit=30)
        np.save("x.npy", data.numpy())
        training = training_of(
            f"model=rbm dataset=arrays dataset.path=x.npy model.hidden=9 trainer.epochs=20 "
            f"trainer.persistent={persistent} trainer.scouts={scouts} trainer.weight_decay=0 "
            "trainer.batch_size=16 trainer.schedule=linear"
        )
        training.model.load_state_dict(rbm.state_dict())
        training.run(Observer())
        with_mode = exact_log_z(training.model)
        training.model.hidden_bias.detach()[0] = -1e4
        return with_mode - exact_log_z(training.model)

    assert mode_after(scouts=0) > 15 and mode_after(scouts=32) < 1


@pytest.mark.parametrize("chains", ["persistent=true", "sampler=tempering"])
def test_persistent_chains_get_no_momentum_unless_it_is_asked_for(chains):
    def momentum(*words):
        training = training_of(" ".join(["model=rbm model.hidden=4", *words]))
        return training.remaining[0].optimizer.defaults["momentum"]

    assert (momentum(), momentum(f"trainer.{chains}")) == (0.9, 0)
    assert momentum(f"trainer.{chains}", "trainer.momentum=0.5") == 0.5


def test_persistent_chains_improve_steadily():
    history = trained(
        "model=rbm model.hidden=200 trainer.persistent=true trainer.epochs=40"
    ).history
    errors = np.array([row["val/squared_error"] for row in history])
    assert (errors[1:] < 1.1 * errors[:-1]).all() and errors[-1] < errors[0]


@pytest.mark.parametrize(("chains", "staying"), [(1, 31), (10, 22), (32, 0)])
def test_the_best_scouts_make_up_for_few_chains_and_are_checkpointed(chains, staying):
    rbm, v = tiny_rbm().float(), torch.ones(chains, 4)
    phase, other = (NegativePhase(rbm, contrastive(persistent=True), torch.float32) for _ in "12")
    with torch.no_grad():
        phase(v, rbm.hidden_drive(v))
    phase.scout(v)
    assert len(phase.state_dict().get("staying", [])) == staying
    other.load_state_dict(phase.state_dict())
    for each in (phase, other):
        torch.manual_seed(0)
        each.scout(v)
    torch.testing.assert_close(other.state_dict(), phase.state_dict())


def test_all_but_an_autoencoders_code_layer_start_at_base_rates():
    *layers, _ = training_of("model=autoencoder dataset=flu").stages
    assert [stage.settings.base_rates for stage in layers] == [True, True, False]
