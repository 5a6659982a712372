"""The same stored examples, as different models read them."""

from dlzoo.config.schema import Config
from dlzoo.data.splits import Data


def as_the_model_reads(config: Config, data: Data) -> Data:
    return data
