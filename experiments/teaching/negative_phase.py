"""CD-1, CD-10, PCD and tempering, judged by the exact likelihood of a small RBM."""

import torch
from lesson import panels, save, train

from dlzoo.evaluation.partition import exact_log_z
from dlzoo.training.loop import Observer

RBM = "model=rbm dataset=digits dataset.binarize=threshold model.hidden=12 trainer.weight_decay=0"
TRAINING = "trainer.epochs=150 trainer.lr=0.4 trainer.momentum=0 trainer.initial_momentum=0"
AS_PUBLISHED = "trainer.scouts=0 trainer.base_rates=false"
METHODS = {
    "CD-1": "",
    "CD-10": "trainer.gibbs_steps=10",
    "PCD-1": "trainer.persistent=true",
    "tempering, 10 temperatures": "trainer.sampler=tempering",
}


class Likelihood(Observer):
    def __init__(self, training):
        self.rbm, self.curve = training.model, []
        self.v = training.data.spec.prepare(training.data.val.x).flatten(1)
        curves.append(self.curve)

    @torch.no_grad()
    def epoch_ended(self, stage, row):
        self.curve.append(-self.rbm.free_energy(self.v).mean().item() - exact_log_z(self.rbm))


figure, axes = panels(1, width=6.5)
for colour, (name, settings) in enumerate(METHODS.items()):
    curves = []
    for seed in (0, 1, 2):
        train(f"{RBM} {TRAINING} {AS_PUBLISHED} {settings} seed={seed}", Likelihood)
    low, high = (runs := torch.tensor(curves)).aminmax(dim=0)
    axes.plot(range(1, 151), runs.mean(dim=0), color=f"C{colour}", label=name)
    axes.fill_between(range(1, 151), low, high, color=f"C{colour}", alpha=0.2, linewidth=0)
axes.set(
    title="64x12 RBM on thresholded digits", xlabel="epoch", ylabel="validation log p, in nats"
)
axes.legend(frameon=False)
save(figure, __file__)
