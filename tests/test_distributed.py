import json
import os
from pathlib import Path

import psutil
import pytest
from helpers import (
    EVERY_RULE,
    TINY_DBN,
    assert_same_weights,
    logged,
    spawn,
    wait_for,
    write_tiny_text,
)
from on_two_ranks import JOINED

import dlzoo
from dlzoo.runs.folder import RunFolder

pytestmark = pytest.mark.skipif(os.name != "posix", reason="kills processes")
TORCHRUN = ["-m", "torch.distributed.run", "--nnodes=1", "--nproc-per-node=2"]
TORCHRUN += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
RUN = [*TINY_DBN, "trainer.pretrain.persistent=true", "trainer.pretrain.epochs=10"]


@pytest.fixture(scope="module")
def together(tmp_path_factory):
    """What two ranks found, and the folder of their uninterrupted run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("ranks"))
        write_tiny_text()
        process = spawn(*TORCHRUN, Path(__file__).with_name("on_two_ranks.py"), *RUN)
        output = process.communicate()[0]
    assert process.returncode == 0, output
    [run] = (folder / "outputs").iterdir()
    return json.loads((folder / "found.json").read_text()) | {"run": run, "output": output}


@pytest.mark.parametrize("name", JOINED)
def test_two_ranks_give_the_gradients_of_the_joined_batch(together, name):
    assert together["gaps"][name] < 1e-5


@pytest.mark.parametrize("name", EVERY_RULE)
def test_every_rule_keeps_its_ranks_together_and_resumes_exactly(together, name):
    assert together["rules"][name] == dict.fromkeys(together["rules"][name], True)


def test_each_rank_has_its_own_draws(together):
    assert len(set(together["draws"])) == 2


def test_a_batch_too_small_to_share_is_refused(together):
    assert "trainer.batch_size=1 can leave one with nothing" in together["refusal"]


def test_one_rank_writes_and_speaks(together):
    assert together["output"].count("Run folder:") == 1
    assert len(list(RunFolder(together["run"]).tensorboard.glob("events.*"))) == 1
    assert RunFolder(together["run"]).log.read_text().count("finetune    epoch 1/") == 1


def test_killing_one_rank_loses_nothing(together):
    process = spawn(*TORCHRUN, "-m", "dlzoo.train", *RUN, "output_dir=run")
    wait_for(logged("run", "pretrain/2  epoch 2/"), process)
    ranks = psutil.Process(process.pid).children()
    next(rank for rank in ranks if rank.environ()["RANK"] == "1").kill()
    process.communicate()
    assert process.returncode and RunFolder("run").read_checkpoint()["stages_done"] == 1
    with pytest.raises(dlzoo.DlzooError, match="torchrun --nproc-per-node 2"):
        dlzoo.fit("resume=run")
    output = spawn(*TORCHRUN, "-m", "dlzoo.train", "resume=run").communicate()[0]
    assert "pretrain/1" not in output
    assert_same_weights(dlzoo.load("run").model, dlzoo.load(together["run"]).model)
