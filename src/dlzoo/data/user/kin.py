"""Which aligned sequences are near copies of one another."""

import logging
import math

import numpy as np
import torch

from dlzoo.kernels.products import affine

BLOCK = 2000  # sequences that are compared with as many at once
SLOW = 5e12  # multiply-adds, which take a minute or more
log = logging.getLogger(__name__)


@torch.no_grad()
def kinship(x: np.ndarray, letters: int, identity: float) -> tuple[np.ndarray, np.ndarray]:
    """Kin have the same letter at a share `identity` of their sites, or more.

    Args:
        x: (sequences, sites) different sequences, with the number `letters` for an unknown one.

    Returns:
        How many kin each has, itself included; and its clan, which holds all kin of its members.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count, least = len(x), math.ceil(identity * x.shape[1] - 1e-9)
    kin, clans = np.zeros(count), np.arange(count)
    if least == x.shape[1]:
        return kin + 1, clans
    if count * x.size * letters / 2 > SLOW:
        log.info("Comparing all pairs of sequences. dataset.identity=1 would skip this.")

    def one_hot(start: int) -> torch.Tensor:
        return torch.eye(letters + 1)[torch.from_numpy(x[start : start + BLOCK]).long()].flatten(1)

    for first in range(0, count, BLOCK):
        these = one_hot(first)
        for second in range(first, count, BLOCK):
            rows, columns = (affine(these, one_hot(second).T) >= least).nonzero().numpy().T
            rows, columns = rows + first, columns + second
            np.add.at(kin, rows if first == second else np.append(rows, columns), 1)
            links = coo_array((np.ones(len(rows)), (clans[rows], clans[columns])), (count, count))
            clans = connected_components(links, directed=False)[1][clans]
    return kin, clans
