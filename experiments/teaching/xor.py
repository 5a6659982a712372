"""A perceptron draws one straight line, which can't split XOR. A hidden layer can."""

from lesson import panels, save, train

from dlzoo.figures.decisions import draw_boundary

MODELS = {
    "Perceptron": "model=perceptron",
    "MLP, 4 hidden units": "model=mlp model.hidden=4 model.activation=tanh trainer.lr=0.05",
}

figure, both = panels(2, width=3.9)
for axes, (name, settings) in zip(both, MODELS.items(), strict=True):
    done = train(f"dataset=xor {settings}")
    draw_boundary(axes, done.model, done.data.spec, done.data.val)
    axes.set_title(f"{name}: {done.history[-1]['val/error']:.0%} wrong")
save(figure, __file__)
