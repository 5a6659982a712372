"""SGD, momentum and Adam on one network, each at the rate that does best on validation data."""

from lesson import panels, plot, save, train

NET = "model=mlp dataset=digits recipe=null model.hidden=[64,64] model.activation=sigmoid"
TRAINING = (
    "trainer.epochs=30 trainer.batch_size=64 trainer.weight_decay=0 trainer.schedule=constant"
)
METHODS = {
    "SGD": ("trainer.optimizer=SGD trainer.momentum=0", (0.3, 1, 3, 10)),
    "momentum 0.9": ("trainer.optimizer=SGD", (0.1, 0.3, 1, 3)),
    "Adam": ("trainer.optimizer=Adam", (0.003, 0.01, 0.03, 0.1)),
}

figure, (losses, errors) = panels(2)
for name, (settings, rates) in METHODS.items():
    tries = {lr: train(f"{NET} {TRAINING} {settings} trainer.lr={lr}") for lr in rates}
    lr, best = min(tries.items(), key=lambda item: item[1].history[-1]["val/nll"])
    plot(losses, best, "train/nll")
    plot(errors, best, "val/error", label=f"{name}, rate {lr}")
losses.set(title="Training cross-entropy", yscale="log")
errors.set(title="Validation error", ylim=(0, 1))
errors.legend(frameon=False)
save(figure, __file__)
