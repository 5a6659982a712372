"""Aligned sequences: from a FASTA file to samples in another."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp

import dlzoo
from dlzoo import DlzooError
from dlzoo.config.compose import compose
from dlzoo.data.readers.fasta import read_fasta
from dlzoo.data.user import kin
from dlzoo.runs.loading import build_data


def family(sites=12, founders=60):
    """Each founder, a copy of it, and two mutants."""
    rng, found = np.random.default_rng(0), []
    for founder in rng.choice([*"ACGU-"], (founders, sites)):
        mutants = [[*founder[:n], "A", *founder[n + 1 :]] for n in rng.integers(sites, size=2)]
        found += map("".join, [founder, founder, *mutants])
    return found


def written(sequences, name="x.fasta"):
    Path(name).write_text("".join(f">s{n} note\n{s}\n" for n, s in enumerate(sequences)))
    return name


def loaded(name, *words):
    return build_data(compose(["model=rbm", "dataset=alignment", f"dataset.path={name}", *words]))


def test_kin_weigh_less_and_stay_in_one_split(monkeypatch):
    monkeypatch.setattr(kin, "BLOCK", 50)
    data = loaded(written(family()))
    splits = data.train, data.val, data.test
    x, weights = (np.concatenate([getattr(s, name) for s in splits]) for name in ("x", "weights"))
    are_kin, split = (x[:, None] == x).mean(axis=2) >= 0.8, np.repeat(range(3), [*map(len, splits)])
    assert len(x) == len(set(family())) and all(splits) and data.spec.letters == "ACGU-"
    np.testing.assert_allclose(weights, 1 / are_kin.sum(axis=1))
    assert not (are_kin & (split[:, None] != split)).any()
    assert loaded("x.fasta", "dataset.identity=1").train.weights is None


def test_a_clan_that_would_fill_the_test_split_only_trains():
    clan = ["".join(s) + "C" * 30 for s in itertools.product("ACGU", repeat=4)]
    data = loaded(written(clan + family(34, 20)))
    assert len(data.val) and len(data.test) and len(data.train) > len(clan)
    with pytest.raises(DlzooError, match=r"Raise dataset\.identity"):
        loaded(written(clan))


def test_the_ways_of_writing_an_alignment_give_the_same():
    clean = loaded(written(family())).spec.digest
    wrapped = "".join(f">a\r\n{s[:5].lower()}\r\n{s[5:]} \r\n\r\n" for s in family())
    Path("w.fa").write_bytes(f"; note\r\n{wrapped.replace('-', '.')}".encode("utf-16"))
    inserted = written([s[:3] + "ac."[: n % 4] + s[3:] for n, s in enumerate(family())], "x.a3m")
    assert loaded("w.fa").spec.digest == loaded(inserted).spec.digest == clean


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        ("ACGU", r"line 481: the sequence 's240 note' has 4 sites, but 240 others have 12"),
        ("ACGU*CGUACGU", r"'s240 note' has '\*' at site 5, which is none of the rna letters"),
        ("ACGU蛋CGUACGU", "has '蛋' at site 5"),
        ("", "is empty"),
    ],
)
def test_a_sequence_that_does_not_fit_is_named(odd, message):
    with pytest.raises(DlzooError, match=message):
        loaded(written([*family(), odd]))


def test_from_a_family_to_samples_scores_and_filled_letters(command):
    every = ["".join(s) for s in itertools.product("ACGT", repeat=4)]
    source = written([s for s in every if s[0] == s[1]])
    words = "model=rbm dataset=alignment model.hidden=6 trainer.epochs=80 trainer.lr=0.2"
    run = dlzoo.fit(*words.split(), f"dataset.path={source}", "trainer.gibbs_steps=2")
    log_z = run.evaluate(chains=4, steps=5)["log_z"]
    assert logsumexp(-run.anomaly(every)) == pytest.approx(log_z, abs=1e-4)
    summed = logsumexp(-run.anomaly([f"A{letter}GT" for letter in "ACGT"]))
    assert -run.anomaly("ANGT") == pytest.approx(summed, abs=0.3)
    assert {"logos_1.png", "sample_drift.png"} <= {p.name for p in run.path.glob("figures/*")}

    command("sample", f"run={run.path}", "n=50", "steps=10", "output=new.fasta")
    samples = [record.sequence for record in read_fasta(Path("new.fasta"), "utf-8")]
    assert samples == list(run.sample(50, steps=10))
    assert np.mean([s[0] == s[1] for s in samples]) > 0.7
    command("fill", f"run={run.path}", f"input={written(['cNGT', 'ACGT'])}", "output=whole.fa")
    assert Path("whole.fa").read_text() == ">s0 note\ncCGT\n>s1 note\nACGT\n"
    with pytest.raises(DlzooError, match="takes sequences of 4 sites"):
        run.anomaly(["ACG"])
