"""The clock that time limits use. It stands still while the run only waits for a processor."""

from __future__ import annotations

import os

from .wire import Real

DIGITS = 15


class Clock:
    """redgreen watches the run's processes from outside, and keeps their wait in a file of the channel."""

    waits = -1

    @staticmethod
    def open(folder: str) -> None:
        Clock.waits = os.open(os.path.join(folder, "waited"), os.O_RDONLY)

    @staticmethod
    def now() -> float:
        """In seconds."""
        try:
            milliseconds = int(Real.pread(Clock.waits, DIGITS, 0))
        except (OSError, ValueError):
            # A test has closed the descriptor.
            milliseconds = 0
        return Real.clock() - milliseconds / 1000
