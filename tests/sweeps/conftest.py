import textwrap
from pathlib import Path

import pytest

FRAGILE = """
    import os, signal
    from pathlib import Path
    from torch import nn

    class Net(nn.Linear):
        def __init__(self, inputs, outputs, fate):
            super().__init__(inputs, outputs)
            self.fate, self.steps = fate, 0

        def forward(self, x):
            self.steps += self.training
            if self.steps == 12 and self.fate == "raises":
                raise KeyError("a bug of the user's")
            if self.steps == 12 and self.fate == "dies":
                os.kill(os.getpid(), signal.SIGKILL)
            if self.steps == 12 and self.fate == "preempted" and not Path("warned").exists():
                Path("warned").touch()
                os.kill(os.getpid(), signal.SIGTERM)  # Slurm's first, which submitit ignores
            if self.steps == 32 and self.fate == "preempted" and not Path("gone").exists():
                Path("gone").touch()
                os.kill(os.getpid(), signal.SIGUSR2)
            gain = 10.0**self.steps if self.fate == "diverges" else 1
            return gain * super().forward(x.flatten(1))
    """


@pytest.fixture
def fragile(tmp_path, monkeypatch):
    """The words for a model whose `model.fate` befalls it in its second epoch."""
    Path("fragile.py").write_text(textwrap.dedent(FRAGILE))
    Path("own/model").mkdir(parents=True)
    Path("own/model/fragile.yaml").write_text(
        "# @package _global_\ndefaults: [/trainer: backprop, _self_]\n"
        "model: {_target_: fragile.Net, fate: lives}\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    return ["--config-dir", "own", "model=fragile", "device=cpu", "trainer.epochs=6"]
