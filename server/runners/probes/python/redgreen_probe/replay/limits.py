"""Keeps a replayed call within its time, and its effects within its process."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, TypeVar

from ..journal import WRITING
from ..wire import Real
from .system import System

T = TypeVar("T")
TICK = 0.002
# The audit events by which a call would reach files, processes or the network.
EFFECTS = {
    *("os.chmod", "os.chown", "os.link", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink"),
    *("os.truncate", "os.utime", "os.exec", "os.fork", "os.forkpty", "os.kill", "os.killpg", "os.posix_spawn"),
    *("os.system", "subprocess.Popen", "socket.bind", "socket.connect", "socket.sendmsg", "socket.sendto"),
    *("socket.getaddrinfo", "socket.gethostbyaddr", "socket.gethostbyname"),
}
# How many descriptors are assumed to be open where the system does not list them.
USUAL_DESCRIPTORS = 256


class Hang(BaseException):
    """Not an `Exception`, which the code under test might catch."""


class Refused(BaseException):
    """The call would have had an effect outside its process."""


class Watchdog:
    """It counts the ticks that the process gets to handle, which leaves out its waits for a processor."""

    def __init__(self) -> None:
        self.limit: float | None = None
        self.spent = 0.0
        self.cpu = 0.0
        self.strikes = 0

    @contextlib.contextmanager
    def ticking(self) -> Iterator[None]:
        self.cpu = System.cpu_clock()
        Real.signal(signal.SIGALRM, self._tick)
        Real.setitimer(signal.ITIMER_REAL, TICK, TICK)
        try:
            yield
        finally:
            Real.setitimer(signal.ITIMER_REAL, 0)

    def run(self, limit: float, work: Callable[..., T], *arguments: Any) -> T:
        """Raises `Hang` if the work went past the limit, even if it has caught the interruption."""
        self.spent = 0.0
        self.strikes = 0
        self.limit = limit
        try:
            return work(*arguments)
        finally:
            self.limit = None
            if self.strikes:
                sys.settrace(None)
                raise Hang

    def _tick(self, _signal: int, frame: FrameType | None) -> None:
        cpu = System.cpu_clock()
        self.spent += max(cpu - self.cpu, TICK)
        self.cpu = cpu
        if self.limit is None or self.spent <= self.limit or frame is None or frame.f_code is Watchdog.run.__code__:
            return
        self.strikes += 1
        if self.strikes > 1:
            # The code catches everything. A second exception, at the first line of its handler, gets past that.
            sys.settrace(lambda *_: None)
            while frame is not None and frame.f_code is not Watchdog.run.__code__:
                frame.f_trace = interrupt
                frame = frame.f_back
        raise Hang


def interrupt(_frame: FrameType, event: str, _argument: object) -> Any:
    if event == "line":
        raise Hang
    return interrupt


class Fence:
    """Refuses effects outside the process, from now on."""

    def __init__(self) -> None:
        self.was_hit = False
        sys.dont_write_bytecode = True

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in EFFECTS or (event in ("open", "sqlite3.connect") and writes_file(event, arguments)):
                self.was_hit = True
                raise Refused

        sys.addaudithook(audit)


def writes_file(event: str, arguments: tuple[Any, ...]) -> bool:
    path = arguments[0]
    if event == "open":
        return bool(arguments[2] & WRITING) and not isinstance(path, int) and path != os.devnull
    return ":memory:" not in str(path)


def detach_descriptors(kept: set[int]) -> None:
    """Leads all others to the null device. They belong to the test, which must see its pipes and sockets close."""
    try:
        descriptors = [int(name) for name in System.listdir("/dev/fd")]
    except OSError:
        descriptors = list(range(USUAL_DESCRIPTORS))
    null = System.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        if descriptor not in kept and descriptor != null:
            System.dup2(null, descriptor)
