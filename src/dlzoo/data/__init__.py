"""Data sets. Each function here returns `Data`; configs/dataset names them."""

from dlzoo.data.binary import binarized_mnist
from dlzoo.data.chorales import jsb
from dlzoo.data.corpora import ptb, shakespeare, text
from dlzoo.data.generated import curves, flu, wave, xor
from dlzoo.data.handwriting import digits, fashion_mnist, mnist
from dlzoo.data.olivetti import faces
from dlzoo.data.own_arrays import arrays
from dlzoo.data.own_images import images
from dlzoo.data.own_table import table
from dlzoo.data.strings import digit_strings
from dlzoo.data.time_lags import adding, reber
from dlzoo.data.time_series import series
from dlzoo.data.usenet import newsgroups

__all__ = [
    "adding",
    "arrays",
    "binarized_mnist",
    "curves",
    "digit_strings",
    "digits",
    "faces",
    "fashion_mnist",
    "flu",
    "images",
    "jsb",
    "mnist",
    "newsgroups",
    "ptb",
    "reber",
    "series",
    "shakespeare",
    "table",
    "text",
    "wave",
    "xor",
]
