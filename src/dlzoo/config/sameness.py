"""Telling whether two configs ask for the same, when one may be older than some settings."""

from typing import Any

# A config that lacks one of these is the same as a config that sets it so.
NEUTRAL: dict[str, Any] = {
    **dict.fromkeys(("rule", "keep_every", "class_weight", "folds", "group", "sheet", "test_path")),
    **dict.fromkeys(
        (
            "base_rates",
            "scouts",
            "restart",
            "fold",
            "seed",
            "tracking",
            "jumps",
            "tolerance",
            "init_gain",
        ),
        0,
    ),
    **{"unit_per_column": False, "known": [], "season": "auto", "forecast": "median"},
    **{"labels": None, "unlabelled": None, "use_unlabelled": True, "consistency": "auto"},
    **{"consistency_step": 0.4, "entropy": 0.3},
    **{"freeze": [], "missing": [], "clean": True, "copies": "together", "hidden_units": "binary"},
}


def essentials(flat: dict[str, Any]) -> dict[str, Any]:
    """Those of a config's flat settings that make a difference."""
    kept = {}
    for key, value in flat.items():
        section, _, name = key.rpartition(".")
        neutral = section and name in NEUTRAL and value == NEUTRAL[name]
        said_by_name = key == "trainer._target_" and value.startswith("dlzoo.")
        if not (neutral or said_by_name):
            kept[key] = value
        if (name, value) == ("momentum", "auto") and _chains_restart(flat, section):
            kept[key] = 0.9
    return kept


def _chains_restart(flat: dict[str, Any], stage: str) -> bool:
    return not flat[f"{stage}.persistent"] and flat.get(f"{stage}.sampler") == "gibbs"
