"""Data sets. Each function here returns `Data`; configs/dataset names them."""

from dlzoo.data.handwriting import digits, fashion_mnist, mnist

__all__ = ["digits", "fashion_mnist", "mnist"]
