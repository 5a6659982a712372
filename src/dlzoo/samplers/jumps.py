"""Moves between an RBM's modes, where Gibbs steps would never pass from one to another."""

import torch
from torch import Tensor

from dlzoo.models.rbm import RBM

MOST_EXAMPLES = 256  # each chain is compared with each of them


def jumped(rbm: RBM, v: Tensor, examples: Tensor) -> Tensor:
    """One Metropolis-Hastings step of each chain, to a state near one of these examples.

    The offer is from q(v) = mean over the examples of p(v | h), with one draw of h for each. That
    can be computed for any v, so the chains keep the RBM's distribution exactly.
    """
    units, precise = rbm.visible, rbm.weight.dtype
    drives = rbm.visible_drive(rbm.hidden.sample(rbm.hidden_drive(examples[:MOST_EXAMPLES]))).to(
        precise
    )
    offer = units.sample(drives[torch.randint(len(drives), (len(v),), device=v.device)]).to(v.dtype)
    states = torch.cat([v, offer]).to(precise)
    log_q = (states @ drives.T - units.log_partition(drives)).logsumexp(dim=1)
    old, new = (units.own_energy(states) - log_q - rbm.free_energy(states)).chunk(2)  # log p/q
    accept = torch.rand_like(old).log_() < new - old
    return offer.where(accept[:, None], v)
