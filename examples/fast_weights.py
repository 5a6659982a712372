"""A rule of your own: PCD with fast weights (Tieleman & Hinton 2009).

    cd examples
    dlzoo train --config-dir configs model=rbm trainer=fast_weights

The chains run under the weights plus some fast weights, which learn quickly and soon fade. That
pushes the chains away from wherever they have just been.
"""

import torch

import dlzoo


class FastWeights(dlzoo.Rule):
    def __init__(self, model, fast_lr, decay):
        self.rbm, self.fast_lr, self.decay = model, fast_lr, decay
        self.state = {"fast": torch.zeros_like(model.weight)}

    @torch.no_grad()
    def __call__(self, x, y):
        W, a, b = self.rbm.weight, self.rbm.visible_bias, self.rbm.hidden_bias
        v = x.flatten(1)
        h = torch.sigmoid(b + v @ W)

        fast, chains = self.state["fast"], self.state.get("chains", v)
        h_chains = torch.sigmoid(b + chains @ (W + fast)).bernoulli()
        chains = torch.sigmoid(a + h_chains @ (W + fast).T).bernoulli()
        h_chains = torch.sigmoid(b + chains @ (W + fast))

        # The optimizer subtracts the gradient, so this is the model's term less the data's.
        W.grad = chains.T @ h_chains / len(chains) - v.T @ h / len(v)
        a.grad = chains.mean(dim=0) - v.mean(dim=0)
        b.grad = h_chains.mean(dim=0) - h.mean(dim=0)
        self.state = {"fast": self.decay * fast - self.fast_lr * W.grad, "chains": chains}
        return a.grad.square().sum()

    # With these two, a run that was stopped goes on exactly.
    def state_dict(self):
        return self.state

    def load_state_dict(self, state):
        self.state = state
