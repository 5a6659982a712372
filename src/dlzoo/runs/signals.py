"""Holding back Ctrl-C, SIGTERM and a cluster's warning until the state has been saved."""

import signal
import threading
from typing import Any


class StopRequest:
    """Notes the first signal. A second one acts at once, as it would have without us."""

    def __init__(self) -> None:
        self.received = 0
        self._before: dict[int, Any] = {}

    def listen(self) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        numbers = [signal.SIGINT, signal.SIGTERM]
        if (warning := getattr(signal, "SIGUSR2", None)) and callable(signal.getsignal(warning)):
            numbers.append(warning)  # submitit requeues a job on it
        for number in numbers:
            self._before[number] = signal.signal(number, self._note)

    def close(self) -> None:
        while self._before:
            signal.signal(*self._before.popitem())

    def honour(self) -> None:
        """Hand the signal to the handler that it was meant for, which may let training go on."""
        if not (number := self.received):
            return
        self.received = 0
        self.close()
        if not callable(handler := signal.getsignal(number)):
            raise SystemExit(128 + number)
        handler(number, None)
        self.listen()

    def _note(self, number: int, frame: object) -> None:
        self.received = number
        self.close()
