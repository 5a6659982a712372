"""Data sets. Each function here returns `Data`; configs/dataset names them."""

from dlzoo.data.builtin.binary import binarized_mnist
from dlzoo.data.builtin.chorales import jsb
from dlzoo.data.builtin.corpora import ptb, shakespeare, text
from dlzoo.data.builtin.generated import curves, flu, wave, xor
from dlzoo.data.builtin.handwriting import digits, fashion_mnist, mnist
from dlzoo.data.builtin.olivetti import faces
from dlzoo.data.builtin.strings import digit_strings
from dlzoo.data.builtin.time_lags import adding, reber
from dlzoo.data.builtin.usenet import newsgroups
from dlzoo.data.builtin.vision import torchvision
from dlzoo.data.user.alignment import alignment
from dlzoo.data.user.arrays import arrays
from dlzoo.data.user.memory import in_memory
from dlzoo.data.user.pictures import images
from dlzoo.data.user.series import series
from dlzoo.data.user.tables import table

__all__ = [
    "adding",
    "alignment",
    "arrays",
    "binarized_mnist",
    "curves",
    "digit_strings",
    "digits",
    "faces",
    "fashion_mnist",
    "flu",
    "images",
    "in_memory",
    "jsb",
    "mnist",
    "newsgroups",
    "ptb",
    "reber",
    "series",
    "shakespeare",
    "table",
    "text",
    "torchvision",
    "wave",
    "xor",
]
