"""Holding Ctrl-C and SIGTERM back until the state can be saved."""

import signal
import threading
from typing import Any


class StopRequest:
    """Notes the first signal. A second one acts at once, as it would have without us."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._before: dict[int, Any] = {}

    def listen(self) -> None:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._before[number] = signal.signal(number, self._note)

    def close(self) -> None:
        while self._before:
            signal.signal(*self._before.popitem())

    def honour(self) -> None:
        if self.received == signal.SIGINT:
            raise KeyboardInterrupt
        if self.received is not None:
            raise SystemExit(128 + self.received)

    def _note(self, number: int, frame: object) -> None:
        self.received = number
        self.close()
