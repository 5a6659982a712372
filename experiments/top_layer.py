"""What the top layer of a DBM with two hidden layers adds to its likelihood.

python experiments/top_layer.py RUN

With the top units held at their means, what is left is an RBM. It is not trained again.
"""

import sys

import torch

import dlzoo
from dlzoo.evaluation import partition
from dlzoo.models import RBM
from dlzoo.runs.folder import RunFolder
from dlzoo.runs.loading import build_data
from dlzoo.samplers.annealing import Base

torch.manual_seed(0)
torch.set_grad_enabled(False)
run = dlzoo.load(sys.argv[1])
data = build_data(RunFolder(run.path).read_config())
v = run.spec.prepare(data.test.x).flatten(1)
(W0, W1), (a, b, _), top = run.model.weights, run.model.biases, run.model.encode(v)
print(f"{(top.std(dim=0) > 0.05).sum()} of {top.shape[1]} top units vary by more than 0.05")

rbm = RBM(*W0.shape)
rbm.load_state_dict({"weight": W0, "visible_bias": a, "hidden_bias": b + W1 @ top.mean(dim=0)})
base = Base.at_means(rbm, *(x.mean(dim=0, keepdim=True) for x in (v, rbm.encode(v))))
log_z = partition.ais(rbm, base, chains=50, steps=6000)[0].log_z()
log_p = -rbm.free_energy(v).mean() - log_z.value
print(f"Test log p without the top layer: {log_p:.2f} ± {log_z.error:.2f}")
