"""Failures that a person can mend. Commands print these without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class DlzooError(ValueError):
    """The message names the cause and the mend."""


class Diverged(DlzooError):
    """Training produced a loss that is not finite, or far above where it began."""


def unknown(kind: str, name: str, known: Iterable[str]) -> DlzooError:
    """The error for a name that is not among the known ones."""
    choices = sorted(known)
    close = get_close_matches(name, choices, n=2, cutoff=0.65)
    mend = f"Did you mean {' or '.join(close)}?" if close else f"Choose from: {', '.join(choices)}."
    return DlzooError(f"There is no {kind} '{name}'. {mend}")
