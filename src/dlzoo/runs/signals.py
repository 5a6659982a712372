"""Holding back Ctrl-C, SIGTERM and a cluster's warning until the state has been saved."""

import signal
import threading
from collections.abc import Callable
from typing import Any


class StopRequest:
    """Notes each signal. The same one again acts at once, as it would have without us.

    As a context, it listens within, and at the end hands on whatever is still waiting.
    """

    def __init__(self, on_signal: Callable[[], object] = lambda: None) -> None:
        self.received: list[int] = []
        self._on_signal = on_signal
        self._before: dict[int, Any] = {}

    def __enter__(self) -> "StopRequest":
        if threading.current_thread() is threading.main_thread():
            numbers = [signal.SIGINT, signal.SIGTERM]
            if (warning := getattr(signal, "SIGUSR2", 0)) and callable(signal.getsignal(warning)):
                numbers.append(signal.SIGUSR2)  # submitit requeues a job on it
            self._before = {number: signal.signal(number, self._note) for number in numbers}
        return self

    def __exit__(self, *error: object) -> None:
        while self._before:
            signal.signal(*self._before.popitem())
        waiting, self.received = self.received, []
        for number in waiting:
            if not callable(handler := signal.getsignal(number)):
                raise SystemExit(128 + number)
            handler(number, None)

    def honour(self) -> None:
        """Hand each signal to the handler that it was meant for, which may let the work go on."""
        self.__exit__()
        self.__enter__()

    def _note(self, number: int, frame: object) -> None:
        self.received.append(number)
        signal.signal(number, self._before[number])
        self._on_signal()
