"""Data sets. Each function here returns `Data`; configs/dataset names them."""

from dlzoo.data.generated import curves, wave, xor
from dlzoo.data.handwriting import digits, fashion_mnist, mnist
from dlzoo.data.olivetti import faces
from dlzoo.data.usenet import newsgroups

__all__ = ["curves", "digits", "faces", "fashion_mnist", "mnist", "newsgroups", "wave", "xor"]
