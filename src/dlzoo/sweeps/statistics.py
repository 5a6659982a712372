"""Confidence intervals and paired tests for scores whose training sets may overlap."""

import math
from collections.abc import Sequence

import numpy as np

CONFIDENCE = 0.95


def standard_error(values: Sequence[float], overlap: float) -> float:
    """Of their mean, with the correction of Nadeau & Bengio (2003): s·√(1/J + n_test/n_train).

    Args:
        overlap: n_test/n_train for J splits of the same data; 0 for independent values.
    """
    return float(np.std(values, ddof=1)) * math.sqrt(1 / len(values) + overlap)


def interval(values: Sequence[float], overlap: float) -> tuple[float, float] | None:
    """Student's confidence interval of the mean. It takes two values or more."""
    if len(values) < 2:
        return None
    from scipy.special import stdtrit  # much quicker to import than scipy.stats

    half = float(stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2)) * standard_error(values, overlap)
    mean = float(np.mean(values))
    return mean - half, mean + half


def p_value(differences: Sequence[float], overlap: float) -> float | None:
    """Of the two-sided paired t-test that their mean is 0. It takes two pairs or more."""
    if len(differences) < 2:
        return None
    from scipy.special import stdtr

    mean, error = abs(float(np.mean(differences))), standard_error(differences, overlap)
    if not error:
        return 0.0 if mean else 1.0
    return float(2 * stdtr(len(differences) - 1, -mean / error))
