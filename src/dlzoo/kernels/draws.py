"""Random draws that are quicker than torch's own on a CPU.

Every draw derives from torch's generator, so `torch.manual_seed` governs them all.
"""

import threading

import numpy as np
import torch
from torch import Tensor

_FEW = 8_192  # for fewer draws than this, keying the fast generator costs more than it saves
_OF_THREAD = threading.local()
_HALF = torch.tensor([0.5 + 2**-17], dtype=torch.float32)


def uniform_like(x: Tensor, fine: bool = False) -> Tensor:
    """Float32 draws from (0, 1). Many at once on a CPU come in steps of 1/65,536.

    If `fine`, one more draw shifts those steps, so that each value by itself is truly uniform.
    """
    count = x.numel()
    if count < _FEW or not x.is_cpu:
        return torch.rand_like(x, dtype=torch.float32)
    key = torch.empty(4, dtype=torch.int64).random_().numpy().view(np.uint64)
    if not hasattr(_OF_THREAD, "words"):
        _OF_THREAD.words = np.random.SFC64(0)
    _OF_THREAD.words.state = {
        "bit_generator": "SFC64",
        "state": {"state": key},
        "has_uint32": 0,
        "uinteger": 0,
    }
    # Each 64-bit word serves four draws.
    lanes = _OF_THREAD.words.random_raw((count + 3) // 4).view(np.int16)[:count].reshape(x.shape)
    draws = torch.from_numpy(lanes).float()
    offset = _HALF + (int(key[0]) % 256 - 127.5) * 2**-24 if fine else _HALF
    return torch.add(offset, draws, alpha=2**-16, out=draws)


def bernoulli(p: Tensor) -> Tensor:
    """Ones with probability p, else zeros, in the type of p."""
    return uniform_like(p, fine=p.dtype is not torch.bfloat16).lt_(p).to(p.dtype)


def keep_mask(x: Tensor, dropped: float) -> Tensor:
    """Zeros with probability `dropped`, else ones, in the shape and type of x."""
    return uniform_like(x).ge_(dropped).to(x.dtype)
