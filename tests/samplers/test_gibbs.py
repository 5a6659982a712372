import pytest
import torch
from helpers import assert_distributed_as, joint_distribution, tiny_rbm

from dlzoo.samplers.gibbs import Gibbs


# bfloat16 rounds probabilities by up to 0.002, which 200,000 chains could detect.
@pytest.mark.parametrize(("dtype", "chains"), [(torch.float32, 200_000), (torch.bfloat16, 20_000)])
@torch.no_grad()
def test_chains_reach_the_enumerated_distribution(dtype, chains):
    rbm, sampler, v = tiny_rbm().to(dtype), Gibbs(), torch.zeros(chains, 4, dtype=dtype)
    sampler.init(v, rbm.encode(v))
    for _ in range(30):
        sampler.step(rbm)
    assert_distributed_as(sampler.chains["visible"], joint_distribution(rbm.double()).sum(dim=1))
