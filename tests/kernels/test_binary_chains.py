import pytest
import torch
from helpers import assert_distributed_as, contrastive, joint_distribution, tiny_rbm

from dlzoo.kernels import binary_chains
from dlzoo.rules import ContrastiveDivergence
from dlzoo.runtime import processor
from dlzoo.samplers.gibbs import Gibbs, RoundedGibbs

needs_int8 = pytest.mark.skipif(not processor.kernels().int8, reason="no 8-bit products here")


def test_each_hidden_unit_is_rounded_on_its_own_scale():
    weight = torch.randn(50, 6) * torch.tensor([0.0, 0.1, 0.3, 1, 2, 3])
    integers, factors, unit = binary_chains.rounded(weight)
    error = (integers * factors * unit - weight).abs().amax(dim=0)
    assert (error <= weight.abs().amax(dim=0) / 200).all()


@needs_int8
@pytest.mark.parametrize("vnni", {False, processor.has_vnni()})
def test_the_largest_products_do_not_overflow(monkeypatch, vnni):
    monkeypatch.setattr(processor, "has_vnni", lambda: vnni)
    integers = (127 * torch.randn(70, 9).sign()).to(torch.int8)
    states = torch.full((5, 70), 127, dtype=torch.uint8)
    assert binary_chains._times(integers, 5)(states).equal(states.float() @ integers.float())


@needs_int8
def test_rounded_chains_sample_the_rbm(monkeypatch):
    monkeypatch.setattr(binary_chains, "FEWEST_MULTIPLY_ADDS", 0)
    monkeypatch.setattr(Gibbs, "step", None)  # so that only the kernel can move the chains
    rbm = tiny_rbm()
    exact = joint_distribution(rbm).sum(dim=1)
    chains = RoundedGibbs(rbm.float().requires_grad_(False))
    chains.init(torch.zeros(20_000, 4))
    chains.run(30)
    assert_distributed_as(chains.visible, exact)


@pytest.mark.parametrize(("precision", "kind"), [("auto", RoundedGibbs), ("float32", Gibbs)])
def test_only_auto_precision_rounds(precision, kind):
    settings = contrastive(gibbs_steps=5)
    rule = ContrastiveDivergence(tiny_rbm(), settings, torch.float32, precision=precision)
    assert type(rule.negative_phase.sampler) is kind
