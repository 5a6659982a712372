"""Hydra's own `--info` and shell completion, over dlzoo's config files."""

import os
from collections.abc import Sequence
from unittest.mock import patch

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra

from dlzoo.config.catalog import Catalog
from dlzoo.config.compose import Composer
from dlzoo.config.merging import own_hydra, search_path


def show_info(topic: str, words: Sequence[str], composer: Composer) -> None:
    composer.compose(words)  # so that a mistake gets dlzoo's message
    with own_hydra():
        choices, settings = composer.translate(words)
        catalog = composer.catalog
        _hydra(catalog).show_info(topic, catalog.primary_name, [*choices, *settings])


def shell_completion(request: str, catalog: Catalog, line: str) -> None:
    """`request` is such as install=bash or query=bash, and `line` is what has been typed."""
    with own_hydra(), patch.dict(os.environ, COMP_LINE=line):
        _hydra(catalog).shell_completion(catalog.primary_name, [request])


def _hydra(catalog: Catalog) -> Hydra:
    return Hydra("dlzoo", ConfigLoaderImpl(search_path(catalog)))
