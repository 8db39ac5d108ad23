"""Stops a test that runs past its limit, and notes where it was.

It uses signals, as a thread of its own would be visible to the tests and would make their forks unsafe.
"""

from __future__ import annotations

import signal
from collections.abc import Callable
from types import FrameType

from .clock import Clock
from .failure import Position, frames_of
from .stuck import StuckLoops
from .tree import Tree
from .wire import Message, Real

# Below these functions a runner takes an exception for a failure. Anywhere else it would end the session.
GUARDED = {
    *("pytest_runtest_setup", "pytest_runtest_call", "pytest_runtest_teardown", "teardown_exact", "collect"),
    "run_guarded_case",
}
MAX_STRIKES = 8
SECONDS_BETWEEN_STRIKES = 0.15
# A test is first looked at for a loop that never ends after this much computing, and then at these intervals.
FIRST_LOOK = 0.3
SECONDS_BETWEEN_LOOKS = 0.05


class Timeout(BaseException):
    """Not an `Exception`, which the code under test might catch."""


class Timer:
    def __init__(self, tree: Tree, give_up: Callable[[Message], None]) -> None:
        """`give_up` ends the process, when the test swallows every interruption."""
        self.tree = tree
        self.give_up = give_up
        self.error: Message | None = None
        self.limit = 0.0
        self.deadline = 0.0
        self.strikes = 0
        self.counts_cpu = False
        self.loops = StuckLoops()

    def start(self, seconds: float, cpu_seconds: float = 0.0) -> None:
        self.error, self.limit, self.strikes = None, cpu_seconds or seconds, 0
        self.counts_cpu = cpu_seconds > 0
        self.deadline = Clock.now() + seconds
        Real.signal(signal.SIGALRM, self._ring)
        Real.setitimer(signal.ITIMER_REAL, seconds, SECONDS_BETWEEN_STRIKES)
        if self.counts_cpu:
            Real.signal(signal.SIGPROF, self._strike)
            Real.setitimer(signal.ITIMER_PROF, cpu_seconds, 0.02)
        else:
            self.loops = StuckLoops()
            Real.signal(signal.SIGVTALRM, self._look)
            Real.setitimer(signal.ITIMER_VIRTUAL, FIRST_LOOK, SECONDS_BETWEEN_LOOKS)

    def stop(self) -> None:
        Real.setitimer(signal.ITIMER_REAL, 0)
        Real.setitimer(signal.ITIMER_PROF if self.counts_cpu else signal.ITIMER_VIRTUAL, 0)

    def _look(self, _signal: int, frame: FrameType | None) -> None:
        if self.loops.is_stuck(frame):
            self._interrupt(frame, "is stuck in a loop that repeats the same state")

    def _ring(self, number: int, frame: FrameType | None) -> None:
        left = self.deadline - Clock.now()
        if left > 0:
            Real.setitimer(signal.ITIMER_REAL, left, SECONDS_BETWEEN_STRIKES)
        else:
            self._strike(number, frame)

    def _strike(self, _signal: int, frame: FrameType | None) -> None:
        self._interrupt(frame, f"did not end within {self.limit:g} s")

    def _interrupt(self, frame: FrameType | None, message: str) -> None:
        stack: list[Position] = []
        while frame is not None:
            stack.append((frame, frame.f_lineno))
            frame = frame.f_back
        # What lies further out, such as the project's script that has started the runner, is no part of the test.
        while stack and stack[-1][0].f_code.co_name not in GUARDED:
            stack.pop()
        if not stack:
            return
        self.error = self.error or {"kind": "Timeout", "message": message, "frames": frames_of(stack[::-1], self.tree)}
        self.strikes += 1
        if self.strikes > MAX_STRIKES:
            self.give_up(self.error)
        raise Timeout(message)
