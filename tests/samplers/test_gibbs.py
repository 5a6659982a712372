import pytest
import torch
from helpers import assert_distributed_as, binary_states, joint_distribution, tiny_rbm

from dlzoo.kernels.products import reusing_weights
from dlzoo.samplers.gibbs import Gibbs


# bfloat16 rounds probabilities by up to 0.002, which 200,000 chains could detect.
@pytest.mark.parametrize(("dtype", "chains"), [(torch.float32, 200_000), (torch.bfloat16, 20_000)])
@torch.no_grad()
def test_quick_draws_reach_the_enumerated_distribution(dtype, chains):
    sampler = Gibbs(rbm := tiny_rbm().to(dtype))
    sampler.init(torch.zeros(chains, 4, dtype=dtype))
    for _ in range(30):
        sampler.step()
    assert_distributed_as(sampler.visible, joint_distribution(rbm.double()).sum(dim=1))


@torch.no_grad()
def test_with_some_units_held_the_others_follow_their_conditional():
    sampler = Gibbs(rbm := tiny_rbm())
    sampler.init(torch.zeros(20_000, 4).double())
    for _ in range(30):
        sampler.step(lambda v: v.index_fill(1, torch.tensor([0]), 1))
    p = joint_distribution(rbm).sum(dim=1)[binary_states(4)[:, 0] == 1]
    assert_distributed_as(sampler.visible[:, 1:], p / p.sum())


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@torch.no_grad()
def test_packed_weights_give_the_same_drives_and_only_while_promised(dtype):
    rbm, v, h = tiny_rbm(300, 200).to(dtype), torch.rand(99, 300), torch.rand(99, 200)

    def drives():
        return rbm.hidden_drive(v.to(dtype)), rbm.visible_drive(h.to(dtype))

    usual = drives()
    with reusing_weights(uses=100):
        torch.testing.assert_close(drives(), usual, atol=1e-4, rtol=0.01)
    rbm.weight.zero_()
    assert drives()[0].equal(rbm.hidden_bias.expand(99, -1))
