"""Holds the random numbers and the clock to what an experiment asks for."""

from __future__ import annotations

import datetime
import random
import sys
import time
from typing import Any

from .wire import Message


class Conditions:
    """It is made before the project is imported, which may keep the functions that it replaces."""

    def __init__(self, wanted: Message) -> None:
        self.seed: int | None = wanted["random"]
        self.start: int | None = wanted["clock"]
        self.shift = 0.0
        self.real_time = time.time
        if self.start is not None:
            self._shift_clocks()
        self.begin()

    def begin(self) -> None:
        """Starts both anew, for a test."""
        if self.start is not None:
            self.shift = self.start - self.real_time()
        if self.seed is not None:
            seed_generators(self.seed)

    def _shift_clocks(self) -> None:
        def now() -> float:
            return self.real_time() + self.shift

        real_datetime = datetime.datetime

        class Lenient(type):
            def __instancecheck__(cls, value: object) -> bool:
                return isinstance(value, real_datetime)

        # `today` asks `time.time`, and these two ask the system.
        members = {
            "now": classmethod(lambda cls, tz=None: cls.fromtimestamp(now(), tz)),
            "utcnow": classmethod(lambda cls: cls.now(datetime.timezone.utc).replace(tzinfo=None)),
        }
        replacements: list[tuple[object, str, Any]] = [
            (time, "time", now),
            (time, "time_ns", lambda: int(now() * 1e9)),
            (datetime, "datetime", Lenient("datetime", (real_datetime,), members)),
        ]
        for module, name, value in replacements:
            setattr(module, name, value)


def seed_generators(seed: int) -> None:
    random.seed(seed)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(seed)
