import io

import pytest
import torch
from helpers import Saver, assert_same_weights, trained, training_of

from dlzoo.training.loop import Observer

# With batches of 16 an epoch of digits has two spans, so some checkpoints fall inside an epoch.
GREEDY = (
    "model.hidden=[12,6] trainer.pretrain.epochs=2 trainer.finetune.epochs=2 "
    "trainer.pretrain.batch_size=16 trainer.finetune.batch_size=16"
)
ONE_STAGE = "trainer.epochs=2 trainer.batch_size=16"
TEXT = "dataset=text dataset.path=x.txt dataset.window=3"


@pytest.mark.parametrize(
    "settings",
    [
        f"model=dbn {GREEDY} trainer.pretrain.persistent=true",
        f"model=autoencoder {GREEDY} precision=bfloat16",
        f"model=stacked_autoencoder {GREEDY} model.tied=false model.unroll=true augment.rotate=9",
        f"model=rbm {ONE_STAGE} model.hidden=600 trainer.persistent=true precision=bfloat16",
        f"model=rbm {ONE_STAGE} model.hidden=8 trainer.sampler=tempering trainer.centred=true",
        f"model=rbm {ONE_STAGE} model.hidden=8 trainer.sampler=metropolis trainer.block=32",
        f"model=dbn {GREEDY} trainer=up_down precision=bfloat16 dataset.binarize=sampled",
        f"model=cnn {ONE_STAGE} model.channels=[4] model.dropout=0.2 augment.elastic=9",
        f"model=lenet5 {ONE_STAGE} dataset.val_size=1300",
        f"model=rbm {ONE_STAGE} model.hidden=8 trainer.schedule=OneCycleLR",
        f"model=perceptron {ONE_STAGE} augment.shift=1",
        f"model=mlp {ONE_STAGE} model.hidden=8 trainer.schedule=OneCycleLR",
        "model=mlp model.hidden=8 trainer.epochs=2 trainer.optimizer=LBFGS trainer.lr=0.01",
        f"model=gru {ONE_STAGE} model.hidden=4 dataset=reber model.recurrent_dropout=0.2",
        f"model=cnn_lstm {ONE_STAGE} model.hidden=4 model.dropout=0.2 {TEXT} dataset.context=9",
        f"model=peephole_lstm {ONE_STAGE} model.hidden=4 {TEXT} precision=bfloat16",
        "model=mlp model.hidden=8 trainer.epochs=50 trainer.lr=0.3 trainer.patience=2",
    ],
)
def test_resuming_from_any_checkpoint_gives_the_uninterrupted_run(settings, tmp_path):
    (tmp_path / "x.txt").write_text("To be, or not to be. " * 200)
    whole = training_of(settings)
    whole.run(saver := Saver(whole))
    saver.advanced(0)  # the finished state too
    assert len(saver.checkpoints) > 3
    for checkpoint in saver.checkpoints:
        resumed = training_of(settings)
        resumed.load_state_dict(torch.load(io.BytesIO(checkpoint), weights_only=True))
        resumed.run(Observer())
        assert_same_weights(resumed.model, whole.model)
        assert resumed.history == whole.history


def test_the_seed_changes_the_result():
    first, second = (trained(f"model=mlp model.hidden=8 {ONE_STAGE} seed={s}") for s in (0, 1))
    assert first.history != second.history
