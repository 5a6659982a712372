from pathlib import Path

import pytest
import reproduce

import dlzoo
from dlzoo.config.compose import compose

TINY = "model=perceptron dataset=xor trainer.epochs=1"


@pytest.mark.parametrize("name", reproduce.PAPERS)
def test_every_entry_names_valid_settings(name):
    settings = reproduce.PAPERS[name].get("settings", f"experiment={name}")
    config = compose(settings.split())
    assert name.startswith(config.experiment or f"{config.model.name}_{config.dataset.name}")


def test_the_table_sets_the_paper_beside_the_runs_and_finished_runs_are_kept(monkeypatch):
    entry = {"settings": TINY, "published": {"Minsky 1969": 0.25}}
    monkeypatch.setattr(reproduce, "PAPERS", {"tiny": entry})
    reproduce.main(["tiny", "--seeds", "0"])
    first = Path("outputs/results/tiny/seed0/metrics.json")
    written = first.stat().st_mtime_ns

    reproduce.main(["tiny", "--seeds", "0", "1"])
    assert first.stat().st_mtime_ns == written
    errors = [dlzoo.load(f"outputs/results/tiny/seed{s}").metrics["test/error"] for s in (0, 1)]
    table = Path("outputs/results/results.md").read_text(encoding="utf-8")
    assert f"{sum(errors) / 2:.2%} ±" in table and "25.00% (Minsky 1969)" in table

    entry["settings"] += " trainer.lr=2"
    with pytest.raises(SystemExit, match="other trainer settings"):
        reproduce.main(["tiny", "--seeds", "0"])
