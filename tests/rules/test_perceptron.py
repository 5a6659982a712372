import torch
from helpers import trained
from hypothesis import given
from hypothesis import strategies as st

from dlzoo.models import Perceptron
from dlzoo.rules.perceptron import ErrorCorrection
from dlzoo.training.batches import Batches


def mistakes_until_perfect(x, y, classes, most):
    model = Perceptron(x.shape[1], classes)
    rule, optimizer, total = ErrorCorrection(model), torch.optim.SGD(model.parameters(), lr=1), 0
    while total <= most:
        before = total
        for example, label in zip(x[:, None], y[:, None], strict=True):
            total += int(rule(example, label))
            optimizer.step()
        if total == before:
            assert torch.equal(model(x).argmax(dim=1), y)
            break
    return total


@given(st.integers(1, 8), st.integers(2, 5), st.integers(0, 999))
def test_mistakes_on_separable_data_stay_within_novikoffs_bound(inputs, classes, seed):
    torch.manual_seed(seed)
    x = torch.cat([torch.randn(60, inputs), torch.ones(60, 1)], dim=1)  # the bias is a weight on 1
    teacher = torch.randn(inputs + 1, 1 if classes == 2 else classes)
    scores = x @ (teacher / teacher.norm())
    if classes == 2:
        y, margins, radius_squared = (scores[:, 0] > 0).long(), scores[:, 0].abs(), 1
    else:  # a correction moves two units, which doubles its squared length
        top = scores.topk(2)
        y, margins, radius_squared = top.indices[:, 0], -top.values.diff()[:, 0], 2
    clear = margins >= margins.median()
    bound = radius_squared * x[clear].square().sum(dim=1).max() / margins[clear].min() ** 2
    assert 0 < mistakes_until_perfect(x[clear, :-1], y[clear], classes, bound) <= bound


def test_the_trainer_is_rosenblatts_rule_to_the_letter():
    training = trained("model=perceptron dataset=xor trainer.epochs=1")
    data, w, b = training.data, torch.zeros(2), 0
    for [row] in Batches(training.stages[0], data, training.augment, 0).order(0):
        x, y = data.spec.prepare(data.train.x[row]), 2 * data.train.y[row] - 1
        if y * (w @ x + b) <= 0:
            w, b = w + y * x, b + y
    torch.testing.assert_close(training.model.weight[0], w)
    assert training.model.bias == b


def test_a_perceptron_fails_xor_and_an_mlp_solves_it():
    assert trained("model=perceptron dataset=xor").history[-1]["val/error"] > 0.2
    assert trained("model=mlp dataset=xor model.hidden=8").history[-1]["val/error"] == 0
