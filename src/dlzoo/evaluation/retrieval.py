"""Document retrieval by code, as in Fig. 4 of Hinton & Salakhutdinov 2006."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dlzoo.evaluation.inference import over_rows

RETRIEVED = (1, 3, 7, 15, 31, 63, 127, 255, 511)
WIDE_LSA = 50  # dimensions in the paper's second comparison


def precision(codes: Tensor, labels: Tensor) -> dict[int, float]:
    """For each number retrieved, the mean share that has the class of the query.

    Every document queries all the others by the cosine between their codes.
    """
    directions, most = F.normalize(codes, dim=1), min(RETRIEVED[-1], len(codes) - 1)

    def hits(queries: Tensor) -> Tensor:
        cosines = (directions[queries] @ directions.t()).scatter(1, queries[:, None], -torch.inf)
        return labels[cosines.topk(most).indices] == labels[queries, None]

    by_rank = over_rows(hits, torch.arange(len(codes), device=codes.device)).double().mean(dim=0)
    return {count: by_rank[:count].mean().item() for count in RETRIEVED if count <= most}
