import pytest
import torch
from helpers import trained, training_of

from dlzoo import Diverged
from dlzoo.models.stack import Stack
from dlzoo.tasks import task_for
from dlzoo.training.batches import Batches
from dlzoo.training.loop import Observer

MLP = "model=mlp model.hidden=16"


@pytest.mark.parametrize("batch_size", [1, 7, 610, 1220, 1221, 5000])
def test_an_epoch_gives_every_example_one_place_in_batches_of_even_size(batch_size):
    training = training_of(f"{MLP} trainer.batch_size={batch_size}")
    batches = Batches(training.stages[0], training.data, training.augment, seed=0)
    order = batches.order(0)
    sizes = [len(batch) for batch in order]
    assert max(sizes) <= batch_size and max(sizes) - min(sizes) <= 1
    assert torch.cat(order).sort().values.tolist() == list(range(1221))
    assert not torch.equal(torch.cat(order), torch.cat(batches.order(1)))


@pytest.mark.parametrize("augment", ["", "augment.shift=0.000001"])
def test_an_upper_layer_learns_from_the_mean_states_below_it(augment):
    training = training_of(f"model.hidden=[9,7,5] model.init_std=1 {augment}")
    batches = Batches(training.stages[2], training.data, training.augment, seed=0)
    rows = batches.order(0)[0]
    [(x, _)] = batches.gather((rows,))
    first, second, _ = training.model.layers
    expected = second.encode(first.encode(training.data.train.x[rows] / 16))
    torch.testing.assert_close(x, expected, rtol=0, atol=1e-4)


def test_each_stage_changes_only_its_own_layer():
    training = training_of("model.hidden=[9,7] trainer.pretrain.epochs=1 trainer.finetune.epochs=1")
    changed = {}

    class Watcher(Observer):
        def stage_started(self, stage, step):
            self.before = {n: w.clone() for n, w in training.model.state_dict().items()}

        def stage_ended(self, stage):
            now = training.model.state_dict()
            changed[stage.name] = {
                n.rpartition(".")[0] for n in now if (now[n] != self.before[n]).any()
            }

    training.run(Watcher())
    assert changed == {
        "pretrain/1": {"layers.0"},
        "pretrain/2": {"layers.1"},
        "finetune": {"layers.0", "layers.1", "output"},
    }


def test_pretraining_ends_with_the_stack_unrolled():
    settings = (
        "model=autoencoder model.hidden=[9,3] trainer.pretrain.epochs=1 trainer.finetune.epochs=0"
    )
    model, x = trained(settings).model, torch.rand(5, 64)
    torch.testing.assert_close(model.reconstruct(x), Stack(list(model)).reconstruct(x))


def test_patience_stops_early_and_keeps_the_best_epoch():
    training = trained(f"{MLP} trainer.epochs=100 trainer.lr=0.2 trainer.patience=3")
    errors = [row["val/error"] for row in training.history]
    assert len(errors) == errors.index(min(errors)) + 4 < 100
    assert task_for(training.model, training.data.spec).score(training.data.val, "v")[
        "v/error"
    ] == min(errors)


def test_without_validation_data_patience_is_off_and_says_so(caplog):
    training = trained(f"{MLP} trainer.patience=1 dataset.val_size=0 trainer.epochs=9 trainer.lr=1")
    assert len(training.history) == 9 and "trainer.patience is off" in caplog.text


def test_a_nan_is_reported_at_its_own_step():
    training = training_of(f"{MLP} trainer.epochs=3")
    batches = iter(range(1, 100))
    training.model.register_forward_hook(
        lambda model, _, output: (
            output * torch.nan if model.training and next(batches) == 14 else output
        )
    )
    with pytest.raises(Diverged, match=r"stage train at step 14: the loss went from .* to nan"):
        training.run(Observer())


@pytest.mark.parametrize(
    "settings",
    [
        f"{MLP} trainer.lr=1000",
        "model=rbm trainer.lr=1e9",
        "model=rbm model.hidden_units=gaussian trainer.lr=1",
    ],
)
def test_too_high_a_rate_is_reported(settings):
    with pytest.raises(Diverged, match=r"lower trainer\.lr"):
        trained(settings)


@pytest.mark.parametrize(("tolerance", "kept"), [(0, 2), (0.05, 4)])
def test_the_last_epoch_within_the_tolerance_of_the_best_is_kept(tolerance, kept):
    class Weights(Observer):
        def epoch_ended(self, stage, row):
            weights[row["epoch"]] = stage.model.weight.detach().clone()

        def stage_ended(self, stage):
            assert training.kept_row(stage)["epoch"] == kept

    words = "model=rbm model.hidden=2 trainer.epochs=5 trainer.patience=9"
    weights, training = {}, training_of(f"{words} trainer.tolerance={tolerance}")
    scores = iter([-2, -1, -1.5, -1.02, -1.2])
    training.monitor.scores = lambda *_: {"val/log_likelihood": next(scores)}
    training.run(Weights())
    assert torch.equal(training.model.weight, weights[kept])
