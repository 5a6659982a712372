"""An RBM's long chains at 784x500, against the peers and plain PyTorch.

python experiments/benchmarks/rbm_sampling.py [--rounds 5]

PCD-10 updates and Gibbs steps are for 100 chains. AIS runs the same 100 chains and schedule on both
sides, on an RBM that is trained here for one epoch.
"""

import argparse
import logging
from functools import partial

import plain
import rbm_updates as updates
import torch
from sklearn.neural_network import BernoulliRBM
from timing import announce, dlzoo_epochs, load, print_header, print_row, race, timed

from dlzoo.evaluation.partition import ais
from dlzoo.runtime.allocation import keeping_freed_memory
from dlzoo.runtime.device import has_bfloat16
from dlzoo.samplers.annealing import Base, schedule
from dlzoo.samplers.gibbs import Gibbs, RoundedGibbs
from dlzoo.samplers.tempering import Tempering

CHAINS, UPDATES, GIBBS_STEPS, AIS_STEPS = 100, 100, 400, 1000


def dlzoo_chain(make, rbm, dtype, v, steps=GIBBS_STEPS):
    sampler = make(rbm)
    sampler.init(v.to(dtype))
    sampler.run(steps)


def peer_chains(rbm, v):
    w, a, b = (p.detach() for p in rbm.parameters())
    theirs, scikit = plain.PlainRBM(*w.shape), BernoulliRBM(len(b))
    theirs.w, theirs.a, theirs.b = w, a, b
    scikit.components_ = w.t().contiguous().numpy()
    scikit.intercept_visible_, scikit.intercept_hidden_ = a.numpy(), b.numpy()
    learnergy, rbms = updates.LearnergyRBM(*w.shape, GIBBS_STEPS), updates.BBRBM(w, a, b)
    learnergy.load_state_dict({"W": w, "a": a, "b": b})

    def repeated(step, state):
        for _ in range(GIBBS_STEPS):
            state = step(state)

    return {
        "plain PyTorch": lambda: repeated(
            lambda v: torch.bernoulli(theirs.down(torch.bernoulli(theirs.up(v)))), v
        ),
        "scikit-learn": lambda: repeated(scikit.gibbs, v.numpy()),
        "learnergy": lambda: learnergy.gibbs_sampling(v),
        "rbms": lambda: rbms.sample_state(rbms.init_chains(len(v), start_v=v), GIBBS_STEPS),
    }


def report(work, count, seconds):
    best = min(spent for name, spent in seconds.items() if not name.startswith("dlzoo"))
    for name, spent in seconds.items():
        print_row(work, name, f"{count / spent:,.0f}", f"{best / spent:.1f}x")


@torch.no_grad()
def chains(rbm, x, rounds):
    v, base = torch.bernoulli(x[:CHAINS]), rbm.visible.drive_for(x.mean(dim=0))
    types = ["bfloat16", "float32"] if has_bfloat16(x.device) else ["float32"]
    ours = {f"dlzoo {t}": getattr(torch, t) for t in types}
    gibbs = {name: partial(dlzoo_chain, Gibbs, rbm, dtype, v) for name, dtype in ours.items()}
    gibbs["dlzoo int8"] = partial(dlzoo_chain, RoundedGibbs, rbm, torch.float32, v)
    # Forty steps at ten temperatures are as much work.
    ladder = partial(Tempering, temperatures=10)
    gibbs[f"dlzoo {types[0]}, tempering"] = keeping_freed_memory()(
        partial(dlzoo_chain, ladder, rbm, getattr(torch, types[0]), v, GIBBS_STEPS // 10)
    )
    gibbs |= peer_chains(rbm, v)
    report(
        "Gibbs steps", GIBBS_STEPS, race({n: partial(timed, f) for n, f in gibbs.items()}, rounds)
    )

    found = {"dlzoo float32": [], "plain PyTorch": []}
    start = Base.even(rbm)._replace(visible=base[None])
    annealers = {
        "dlzoo float32": lambda: ais(rbm, start, CHAINS, AIS_STEPS)[0].log_z().value,
        "plain PyTorch": partial(plain.ais, rbm, base, CHAINS, schedule(AIS_STEPS).tolist()),
    }
    contenders = {n: partial(timed, lambda n=n: found[n].append(annealers[n]())) for n in annealers}
    report("AIS steps", AIS_STEPS, race(contenders, rounds))
    for name, values in found.items():
        spread, mean = torch.std_mean(torch.tensor(values))
        print(f"log Z by {name}: {mean:.2f} ± {spread:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    announce()
    logging.disable(logging.INFO)
    data = load("dataset=mnist")
    x = data.train.x[: UPDATES * CHAINS].flatten(1) / 255
    fits = {f"dlzoo {p}": partial(updates.with_dlzoo, p) for p in ("auto", "float32")} | {
        "plain PyTorch": updates.with_plain,
        "learnergy": updates.with_learnergy,
        "rbms": updates.with_rbms,
    }
    print_header("Work", "Contender", "Each second", "Against the best peer")
    contenders = {n: lambda fit=fit: fit(x, 500, CHAINS, True, k=10)[0] for n, fit in fits.items()}
    report("PCD-10 updates", UPDATES, race(contenders, rounds))
    settings = "model=rbm", "dataset=binarized_mnist", "trainer.epochs=1", "trainer.gibbs_steps=1"
    chains(dlzoo_epochs(data, *settings)[1].model, x, rounds)


if __name__ == "__main__":
    main()
