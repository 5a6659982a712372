"""A Gibbs step of 2,000 chains with Potts units, against rbms. The sizes are the WW domain's.

python experiments/benchmarks/potts.py
"""

from functools import partial

import torch
from rbms.potts_bernoulli.classes import PBRBM
from timing import announce, print_header, print_row, race, timed

from dlzoo.models import RBM
from dlzoo.samplers.gibbs import Gibbs

SITES, STATES, HIDDEN, CHAINS, STEPS, ROUNDS = 31, 21, 100, 2000, 20, 7


@torch.no_grad()
def main():
    announce()
    torch.manual_seed(0)
    rbm = RBM(SITES * STATES, HIDDEN, "categorical", init_std=0.3, categories=STATES)
    weight, a, b = (p.detach() for p in rbm.parameters())
    peer = PBRBM(weight.view(SITES, STATES, HIDDEN), a.view(SITES, STATES), b)
    start, ours = peer.init_chains(CHAINS), Gibbs(rbm)
    ours.init(rbm.visible.sample(a.expand(CHAINS, -1)))
    work = {"dlzoo": partial(ours.run, STEPS), "rbms": partial(peer.sample_state, start, STEPS)}
    seconds = race({name: partial(timed, steps) for name, steps in work.items()}, ROUNDS)
    # Both must reach the same distribution.
    theirs = torch.eye(STATES)[peer.sample_state(start, 2 * STEPS)["visible"].long()].flatten(1)
    print_header("In float32", "Milliseconds a step", "Against rbms", "Mean free energy")
    for name, v in {"dlzoo": ours.visible, "rbms": theirs}.items():
        spread, mean = torch.std_mean(rbm.free_energy(v))
        times = f"{1000 * seconds[name] / STEPS:.1f}", f"{seconds['rbms'] / seconds[name]:.1f}x"
        print_row(name, *times, f"{mean:.2f} ± {spread / CHAINS**0.5:.2f}")


if __name__ == "__main__":
    main()
