"""A fork of the test's process at the moment of a call. It waits until the tests have ended, and then replays.

So the replays see the test's mocks and patches, and nothing that they do reaches a test.
"""

from __future__ import annotations

import contextlib
import mmap
import signal
import sys
import warnings
from collections.abc import Callable

from ..clock import Clock
from ..link import Link, Progress
from ..wire import Message, Real, line_of
from .limits import detach_descriptors
from .system import System

POLL = 0.05


class Board:
    """Memory that the snapshots share with the session, which can read it even if one of them is stuck or dead."""

    SIZE = 1 << 18

    def __init__(self) -> None:
        self.progress = Progress()
        self.memory = mmap.mmap(-1, self.SIZE)
        self.length = 0

    def clear(self) -> None:
        self.length = 0
        self.memory[0] = 0

    def post(self, message: Message) -> None:
        line = line_of(message)
        self.memory[self.length : self.length + len(line) + 1] = line + b"\0"
        self.length += len(line)

    def read(self) -> list[Message]:
        lines = self.memory[: self.memory.find(b"\0", 0)].split(b"\n")[:-1]
        return [Real.decode(line.decode()) for line in lines]


class Snapshot:
    def __init__(self, board: Board, serve: Callable[[Link], None]) -> None:
        """Only the fork calls `serve`."""
        self.board = board
        self.is_alive = True
        their_input, our_output = System.pipe()
        our_input, their_output = System.pipe()
        # With a thread running, forking warns.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.pid = System.fork()
        if self.pid == 0:
            try:
                sys.settrace(None)
                detach_descriptors({their_input, their_output, Clock.waits})
                # This runs inside a trace function, where Python has turned tracing off.
                sys.call_tracing(serve, (Link(their_input, their_output),))
            finally:
                Real.exit(0)
        System.close(their_input)
        System.close(their_output)
        self.link = Link(our_input, our_output)

    def ask(self, request: Message, deadline: float) -> Message | None:
        """None if the fork has died, or has been ended as it was stuck or past the deadline."""
        self.board.clear()
        self.board.progress.note("", deadline - Clock.now())
        reply = None
        with contextlib.suppress(OSError):
            self.link.send(request)
            while self.board.progress.seconds_left() > 0 and Clock.now() < deadline:
                if System.select([self.link.incoming], [], [], POLL)[0]:
                    reply = self.link.receive()
                    break
        if reply is None:
            self.end()
        return reply

    def end(self) -> None:
        if self.is_alive:
            self.is_alive = False
            with contextlib.suppress(OSError):
                System.kill(self.pid, signal.SIGKILL)
