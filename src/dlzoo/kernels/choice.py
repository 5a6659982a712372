"""Choosing between a fast kernel and the plain version that it stands for."""

import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

Plain = TypeVar("Plain", bound=Callable[..., Any])
wanted = ContextVar("kernels are wanted", default=True)


@contextmanager
def plain_versions() -> Iterator[None]:
    """Within this, only the plain mathematics runs."""
    token = wanted.set(False)
    try:
        yield
    finally:
        wanted.reset(token)


def accelerated_by(kernel: Callable[..., Any]) -> Callable[[Plain], Plain]:
    """The kernel runs in place of the function, except where it returns NotImplemented."""

    def decorate(plain: Plain) -> Plain:
        @wraps(plain)
        def either(*arguments: Any) -> Any:
            result = kernel(*arguments) if wanted.get() else NotImplemented
            return plain(*arguments) if result is NotImplemented else result

        return cast(Plain, either)

    return decorate


def private(name: str) -> Any:
    """One of torch's private functions, or None in a version of torch that lacks it."""
    try:
        return pkgutil.resolve_name(name if ":" in name else f"torch:{name}")
    except (AttributeError, ImportError):
        return None
