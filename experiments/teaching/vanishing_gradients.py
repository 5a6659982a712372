"""Gradients vanish in a deep sigmoid net with small random weights. Pretraining rescues it."""

from lesson import panels, plot, save, train

NET = (
    "model=dbn dataset=digits recipe=null model.hidden=[100,100,100,100,100,100] model.init_std=0.1"
)
SGD = "trainer.finetune.optimizer=SGD trainer.finetune.lr=0.1 trainer.finetune.weight_decay=0"
LENGTH = "trainer.finetune.epochs=40 trainer.finetune.batch_size=32 trainer.pretrain.batch_size=20"

figure, (gradients, errors) = panels(2)
for name, epochs in (("random weights", 0), ("pretrained", 30)):
    done = train(f"{NET} {SGD} {LENGTH} trainer.pretrain.epochs={epochs}")
    first = next(row for row in done.history if row["stage"] == "finetune")
    sizes = [size for key, size in first.items() if key.startswith("gradient/")]
    gradients.semilogy(range(1, len(sizes) + 1), sizes, "o-", label=name)
    plot(errors, done, "val/error", label=name)
gradients.set(title="Gradient size after one epoch", xlabel="layer, from the input")
errors.set(title="Validation error", ylim=(0, 1))
errors.legend(frameon=False)
save(figure, __file__)
