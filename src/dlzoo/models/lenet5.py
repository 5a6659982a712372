"""LeNet-5 as in LeCun, Bottou, Bengio & Haffner 1998, section II."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dlzoo.kernels.activations import scaled_tanh
from dlzoo.models.dropout import Dropout

# Table I: the S2 maps that each C3 map reads.
C3_TABLE = [
    *([0, 1, 2], [1, 2, 3], [2, 3, 4], [3, 4, 5], [0, 4, 5], [0, 1, 5]),
    *([0, 1, 2, 3], [1, 2, 3, 4], [2, 3, 4, 5], [0, 3, 4, 5], [0, 1, 4, 5], [0, 1, 2, 5]),
    *([0, 1, 3, 4], [1, 2, 4, 5], [0, 2, 3, 5], [0, 1, 2, 3, 4, 5]),
]
# Fig. 3: the digits, 7 pixels wide and 12 high. One byte to a row, top first, 0x40 leftmost.
DIGIT_BITMAPS = [
    "3E001C3663636363361C0000",
    "0C1C3C0C0C0C0C0C0C3F0000",
    "3E003E6343061C30607F0000",
    "7F03060C1E030303633E0000",
    "3E00003333736363673F0303",
    "3E007F60603C1E03633E0000",
    "1E3060607E736363733E0000",
    "7F0303060C0C181818180000",
    "3E6363633E636363633E0000",
    "3E676363673F0303063C0000",
]
BACKGROUND, INK = -0.1, 1.175  # these give MNIST's inputs a mean near 0 and a variance near 1


def squash(a: Tensor) -> Tensor:
    """Eq. 6, scaled so that f(±1) = ±1."""
    return scaled_tanh(a, slope=2 / 3, height=1.7159)


class LeNet5(nn.Module):
    """60,000 trainable parameters and 340,908 connections, for grey images of ten classes.

    Args:
        rubbish: the j of Eq. 9, the distance of a class that stands for "none of these".
        input_dropout, dropout: of the pixels and of S4, in training. The paper has neither.
    """

    temperature: Tensor

    def __init__(
        self,
        shape: tuple[int, int, int],
        outputs: int,
        rubbish: float = 1.0,
        input_dropout: float = 0.0,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.rubbish = rubbish
        self.input_dropout, self.dropout = Dropout(input_dropout), Dropout(dropout)
        self.c1 = nn.Conv2d(shape[0], 6, 5)
        self.s2 = Subsampling(6, width=28)
        self.c3 = TableConvolution(C3_TABLE, 5)
        self.s4 = Subsampling(16, width=10)
        self.c5 = nn.Linear(16 * 5 * 5, 120)  # a 5x5 convolution of 5x5 maps
        self.f6 = nn.Linear(120, 84)
        self.rbf = RBF(outputs)
        self.register_buffer("temperature", torch.ones(()))
        for layer in (self.c1, self.c5, self.f6):
            _initialise(layer.weight, fan_in=layer.weight[0].numel())
            nn.init.zeros_(layer.bias)  # type: ignore[arg-type]
        self.c1.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def encode(self, x: Tensor) -> Tensor:
        """(batch, 84) states of F6."""
        x = _on_retina(self.input_dropout(x))  # (batch, channels, 32, 32)
        x = BACKGROUND + (INK - BACKGROUND) * x
        x = squash(self.c1(x))  # 6 x 28 x 28
        x = squash(self.s2(x))  # 6 x 14 x 14
        x = squash(self.c3(x))  # 16 x 10 x 10
        x = squash(self.s4(x))  # 16 x 5 x 5
        x = squash(self.c5(self.dropout(x.flatten(1))))  # 120
        return squash(self.f6(x))

    def forward(self, x: Tensor) -> Tensor:
        """(batch, classes) scores: minus the RBF units' outputs, as the nearest centre wins."""
        scores = -self.rbf(self.encode(x))
        return scores if self.training else scores / self.temperature

    def calibrate(self, logits: Tensor, labels: Tensor) -> None:
        """Distances run to hundreds, so their softmax is far too sure. This finds their scale.

        The smoothing keeps it finite when there are no mistakes (Platt 1999).
        """
        scores, smoothing = logits * self.temperature, 1 / (len(labels) + 2)
        candidates = torch.logspace(-1, 3, 121, device=logits.device)
        costs = [F.cross_entropy(scores / t, labels, label_smoothing=smoothing) for t in candidates]
        self.temperature.copy_(candidates[torch.stack(costs).argmin()])

    def loss(self, scores: Tensor, labels: Tensor) -> Tensor:
        """Eq. 9: y_correct + log(exp(-j) + Σ_i exp(-y_i))."""
        return F.cross_entropy(F.pad(scores, (0, 1), value=-self.rubbish), labels)


class Subsampling(nn.Module):
    """The sum of each 2x2 block, then one trainable gain and bias for each map."""

    pairs: Tensor

    def __init__(self, maps: int, width: int) -> None:
        super().__init__()
        self.gain, self.bias = nn.Parameter(torch.empty(maps)), nn.Parameter(torch.zeros(maps))
        _initialise(self.gain, fan_in=4)
        # With so few maps, a product with this 0/1 matrix is several times faster than pooling.
        # It takes a row of (column, map) values to a row of (pair of columns, map) sums.
        pairs = torch.eye(width // 2).repeat_interleave(2, dim=0).kron(torch.eye(maps))
        self.register_buffer("pairs", pairs, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        count, maps, height, width = x.shape
        rows = x.permute(0, 2, 3, 1).reshape(count * height // 2, 2, width * maps).sum(dim=1)
        gain, bias = self.gain.repeat(width // 2), self.bias.repeat(width // 2)
        y = torch.addcmul(bias, rows @ self.pairs, gain)
        return y.view(count, height // 2, width // 2, maps).permute(0, 3, 1, 2)


class TableConvolution(nn.Module):
    """A convolution in which each output map reads only the input maps that a table lists."""

    links: Tensor
    convolves = True

    def __init__(self, table: list[list[int]], size: int) -> None:
        super().__init__()
        links = [(output, source) for output, sources in enumerate(table) for source in sources]
        self.register_buffer("links", torch.tensor(links).t(), persistent=False)
        self.dense_shape = (len(table), 1 + max(map(max, table)), size, size)
        self.weight = nn.Parameter(torch.empty(len(links), size, size))
        self.bias = nn.Parameter(torch.zeros(len(table)))
        for kernel, (output, _) in zip(self.weight.detach(), links, strict=True):
            _initialise(kernel, fan_in=len(table[output]) * size * size)

    def forward(self, x: Tensor) -> Tensor:
        # One dense convolution, with zeros for the missing links, is faster than 16 small ones.
        dense = self.weight.new_zeros(self.dense_shape).index_put(tuple(self.links), self.weight)
        return F.conv2d(x, dense, self.bias)


class RBF(nn.Module):
    """Eq. 7: y_i = Σ_j (x_j - w_ij)², with fixed ±1 centres w_i.

    The first ten centres are the paper's digits. Further classes get random ones.
    """

    centres: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        rows = torch.tensor([list(bytes.fromhex(bitmap)) for bitmap in DIGIT_BITMAPS])
        digits = (rows[:, :, None] >> torch.arange(6, -1, -1) & 1).flatten(1)  # (10, 84)
        further = torch.randint(2, (max(classes - 10, 0), 84))
        self.register_buffer("centres", torch.cat([digits, further])[:classes] * 2.0 - 1)

    def forward(self, x: Tensor) -> Tensor:
        # In float32 always: these sums run to hundreds, and their differences decide.
        return (x.float()[:, None] - self.centres).square().sum(dim=2)


def _on_retina(images: Tensor) -> Tensor:
    """Images centred on 32x32 pixels. Those far from that size are first resized to 28x28."""
    if not all(24 <= side <= 32 for side in images.shape[2:]):
        resized = F.interpolate(images.float(), (28, 28), mode="bilinear", antialias=True)
        images = resized.to(images.dtype)
    rows, columns = (32 - side for side in images.shape[2:])
    return F.pad(images, (columns // 2, columns - columns // 2, rows // 2, rows - rows // 2))


def _initialise(weight: Tensor, fan_in: int) -> None:
    """Appendix A."""
    nn.init.uniform_(weight, -2.4 / fan_in, 2.4 / fan_in)
