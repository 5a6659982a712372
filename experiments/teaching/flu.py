"""Told nothing but six symptoms, a 6x2 RBM's hidden units come to mean ill and well."""

import torch
from lesson import panels, save, train

from dlzoo.data.builtin.generated import SYMPTOMS

done = train("model=rbm dataset=flu model.hidden=2")
rbm, people = done.model.requires_grad_(False), done.data.val
hidden = rbm.encode(people.x)

figure, (weights, states) = panels(2, width=4.8)
for unit in (0, 1):
    meaning = "ill" if hidden[people.y == 1, unit].mean() > 0.5 else "well"
    name = f'unit {unit + 1}, "{meaning}"'
    weights.barh(torch.arange(6) + 0.4 * unit - 0.2, rbm.weight[:, unit], 0.4, label=name)
weights.set(title="Weights", yticks=range(6), yticklabels=SYMPTOMS)
weights.invert_yaxis()
figure.legend(loc="outside left upper", frameon=False)
for label, (name, marker) in enumerate(zip(done.data.spec.classes, "ox", strict=True)):
    states.plot(*hidden[people.y == label].T, marker, color="0.2", fillstyle="none", label=name)
states.set(title="Held-out people", xlabel="p(unit 1 is on)", ylabel="p(unit 2 is on)")
states.legend(frameon=False, title="in truth")
save(figure, __file__)
