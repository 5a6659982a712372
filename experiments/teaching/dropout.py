"""A large net learns a small training set by heart. Dropout holds that back (Srivastava 2014)."""

from lesson import panels, plot, save, train

NET = "model=mlp dataset=digits recipe=null model.hidden=[256,256] dataset.val_size=1137"
TRAINING = (
    "trainer.epochs=150 trainer.batch_size=30 trainer.weight_decay=0 trainer.schedule=constant"
)
DROPOUT = {"no dropout": "", "dropout": "model.dropout=0.5 model.input_dropout=0.2"}

figure, (losses, errors) = panels(2)
for colour, (name, settings) in zip(("C0", "C1"), DROPOUT.items(), strict=True):
    done = train(f"{NET} {TRAINING} trainer.lr=0.001 {settings}")
    for axes, metric in ((losses, "nll"), (errors, "error")):
        plot(axes, done, f"val/{metric}", color=colour, label=f"{name}, validation")
        plot(axes, done, f"train/{metric}", color=colour, linestyle=":", label=f"{name}, training")
losses.set(title="Cross-entropy, with 300 training digits", ylim=(0, 0.6))
errors.set(title="Error", ylim=(0, 0.15))
errors.legend(frameon=False)
save(figure, __file__)
