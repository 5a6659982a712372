"""Write settings.md: each key's type from the schema, and its default and meaning from configs/.

python docs/write_settings.py
"""

import re
from pathlib import Path

from dlzoo.config import schema, stages

CONFIGS, PAGE = Path(__file__).parents[1] / "configs", Path(__file__).with_name("settings.md")
TYPES = {"integer": "whole number", "boolean": "true or false", "string": "text", "array": "list"}
LINE = re.compile(r" *(\w+):(?: ([^#]*?))?(?:  # (.*))?")
OWN_DATA = ("table", "arrays", "images", "series", "alignment", "text")
INTRODUCTION = """# Settings

Give any of these as `KEY=VALUE`. [Recipes](configuration.md#where-values-come-from) change some of
the defaults; `dlzoo train ... --cfg` shows the values that a run will have. This page is written by
`docs/write_settings.py`.
"""


def kind_of(field):
    if "anyOf" in field:
        return " or ".join(map(kind_of, field["anyOf"]))
    if choices := field.get("enum", [field["const"]] if "const" in field else []):
        return " or ".join(f"`{choice}`" for choice in choices)
    return TYPES.get(field.get("type"), field.get("type", "class"))


def table(title, file, *sections):
    """Of the keys in that file that one of the schema's `sections` has, or that have a comment."""
    fields = {k: v for s in sections for k, v in s.model_json_schema()["properties"].items()}
    rows = [f"\n## {title}\n", "| Key | Takes | Default | Meaning |", "| --- | --- | --- | --- |"]
    for line in (CONFIGS / f"{file}.yaml").read_text(encoding="utf-8").splitlines():
        key, value, comment = found.groups() if (found := LINE.fullmatch(line)) else ("", "", "")
        if comment and key not in (*schema.DECLARATIONS, "model_hidden", "_target_"):
            default = re.sub(r"\$\{oc.select:[^,]*,(.*)\}", r"\1", value or "")
            cells = f"`{key}`", kind_of(fields[key]) if key in fields else "", default, comment
            rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows) + "\n"


def page():
    given = schema.BuiltInArguments, schema.Dataset
    tables = [
        table("The whole run, and `augment.*`", "config", schema.Config, schema.Augment),
        table("Every stage of training", "trainer/_stage", stages.StageSettings),
        table("Backpropagation", "trainer/_backprop", stages.BackpropSettings),
        table("Contrastive divergence", "trainer/_contrastive", stages.ContrastiveSettings),
        *(table(f"`dataset={name}`", f"dataset/{name}", *given) for name in OWN_DATA),
    ]
    return INTRODUCTION + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
