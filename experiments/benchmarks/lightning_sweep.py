"""The usual way to sweep an MLP on MNIST: Hydra, Lightning, torchvision and a DataLoader.

sweeps.py runs it. Each trial validates, saves a checkpoint, logs to TensorBoard and is tested.
"""

import hydra
import lightning
import plain
import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader, Subset
from torchvision.datasets import MNIST
from torchvision.transforms import ToTensor


class Classifier(lightning.LightningModule):
    def __init__(self, lr):
        super().__init__()
        self.network, self.lr = plain.mlp([784, 500, 300, 10]), lr

    def training_step(self, batch, index):
        return F.cross_entropy(self.network(batch[0]), batch[1])

    def validation_step(self, batch, index):
        self.log("error", (self.network(batch[0]).argmax(dim=1) != batch[1]).float().mean())

    test_step = validation_step

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), self.lr)


@hydra.main(config_path=None, version_base="1.3")
def main(config):
    lightning.seed_everything(config.seed)
    images, test = (MNIST(config.root, train, ToTensor()) for train in (True, False))
    train, val = Subset(images, range(55_000)), Subset(images, range(55_000, 60_000))
    trainer = lightning.Trainer(
        accelerator="cpu", max_epochs=config.epochs, enable_progress_bar=False
    )
    model = Classifier(config.lr)
    trainer.fit(model, DataLoader(train, 128, shuffle=True), DataLoader(val, 500))
    trainer.test(model, DataLoader(test, 500))


if __name__ == "__main__":
    main()
