"""One hidden layer comes as close to a curve as you like, if it is wide enough (Cybenko 1989)."""

from lesson import panels, save, train

from dlzoo.figures.decisions import draw_fitted_curve

figure, four = panels(4, width=3.1)
for axes, width in zip(four, (1, 3, 12, 30), strict=True):
    done = train(
        f"model=mlp dataset=wave model.hidden={width} model.activation=tanh "
        "trainer.lr=0.05 trainer.epochs=300 trainer.weight_decay=0"
    )
    draw_fitted_curve(axes, done.model, done.data.spec, done.data.val)
    error = done.history[-1]["val/squared_error"]
    axes.set_title(f"width {width}: squared error {error:.3f}", size=11)
save(figure, __file__)
