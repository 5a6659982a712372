"""The same stored examples, as different models read them."""

from dataclasses import replace

import numpy as np
import torch

from dlzoo.config.schema import Config
from dlzoo.data.specs.columns import TableSpec
from dlzoo.data.specs.mixed import MixedSpec
from dlzoo.data.splits import Data, evenly
from dlzoo.errors import DlzooError


def as_the_model_reads(config: Config, data: Data) -> Data:
    """With `model.unit_per_column`, each column of a table gets the kind of unit that suits it."""
    spec, settings = data.spec, config.model.arguments
    wanted = settings.get("unit_per_column") and "visible_units" not in settings
    if spec.layout is not None and not wanted:
        if not config.init_from:
            return data
        raise DlzooError(
            f"init_from={config.init_from} has a unit type for each column, which this model has "
            "not. Train that run with model.unit_per_column=false."
        )
    # Bits and pixels have their units already.
    if (
        not wanted
        or type(spec) is not TableSpec
        or (spec.units == "binary" and not spec.categories)
    ):
        return data
    rows = evenly(np.arange(len(data.train)), len(spec.columns))
    mixed = MixedSpec.of(spec, data.train.x[torch.from_numpy(rows)])
    mixed.describe_units()
    return replace(data, spec=mixed)
