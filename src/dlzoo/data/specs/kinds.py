"""Specs as they are stored with a run."""

from dataclasses import asdict
from typing import Any

from dlzoo.data.specs import mixed  # noqa: F401  (no data set imports this kind)
from dlzoo.data.specs.spec import KINDS, Spec


def spec_as_dict(spec: Spec) -> dict[str, Any]:
    return {"kind": next(name for name in KINDS if KINDS[name] is type(spec)), **asdict(spec)}


def spec_from_dict(stored: dict[str, Any]) -> Spec:
    fields: dict[str, Any] = dict(stored, shape=tuple(stored["shape"]))
    kind = fields.pop("kind", "plain")
    if (
        kind == "table"
        and "split_sizes" not in fields
        and fields.get("binarisation") == "threshold"
    ):
        fields["binarisation"] = "none"  # the older runs on flat arrays never applied it
    return KINDS[kind](**fields)
