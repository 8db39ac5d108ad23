"""How the processes of a worker talk: lines over descriptors, and a shared note of what is running."""

from __future__ import annotations

import mmap
import struct

from .clock import Clock
from .wire import Message, Real, line_of, write_all


class Link:
    def __init__(self, incoming: int, outgoing: int) -> None:
        self.incoming = incoming
        self.outgoing = outgoing
        self.pending = b""

    def read_line(self) -> bytes:
        """Empty once the other side has gone."""
        while b"\n" not in self.pending:
            try:
                chunk = Real.read(self.incoming, 1 << 16)
            except ConnectionError:
                chunk = b""
            if not chunk:
                return b""
            self.pending += chunk
        line, _, self.pending = self.pending.partition(b"\n")
        return line + b"\n"

    def receive(self) -> Message | None:
        line = self.read_line()
        return Real.decode(line.decode()) if line else None

    def send(self, message: Message) -> None:
        write_all(self.outgoing, line_of(message))


class Progress:
    """What a forked process is doing and by when it must be done. The hub reads it only when it has heard nothing."""

    HEAD = struct.Struct("dI")
    SIZE = 1 << 16

    def __init__(self) -> None:
        self.memory = mmap.mmap(-1, self.SIZE)

    def note(self, test: str, seconds: float) -> None:
        name = test.encode("utf-8", "replace")[: self.SIZE - self.HEAD.size]
        self.memory[: self.HEAD.size + len(name)] = self.HEAD.pack(Clock.now() + seconds, len(name)) + name

    def seconds_left(self) -> float:
        return float(self.HEAD.unpack_from(self.memory)[0] - Clock.now())

    def test(self) -> str:
        length = self.HEAD.unpack_from(self.memory)[1]
        return self.memory[self.HEAD.size : self.HEAD.size + length].decode("utf-8", "replace")


def failed(test: str, error: Message) -> Message:
    # Pytest goes on to say where each value of an assertion came from.
    message = error["message"].partition("\n +  ")[0]
    reply = {"outcome": "failed", "test": test, "kind": error["kind"], "message": message}
    return {**reply, "error": error} if "frames" in error else reply
