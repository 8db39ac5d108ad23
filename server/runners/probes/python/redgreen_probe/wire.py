"""Messages to redgreen, and the system calls behind them.

Invariant: nothing here looks a function up in a module at call time, as tests replace those.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import time
from typing import Any

Message = dict[str, Any]


class Real:
    """Fake clocks and file systems also search the globals of every module for what they replace, but not classes."""

    read = os.read
    pread = os.pread
    write = os.write
    getpid = os.getpid
    chdir = os.chdir
    readlink = os.readlink
    exit = os._exit
    clock = time.monotonic
    setitimer = signal.setitimer
    # The function in C: its wrapper spends most of its time trying to turn a handler into an enum.
    signal = sys.modules["_signal"].signal
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    decode = json.JSONDecoder().decode


def bounded(text: str, limit: int = 2000) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def write_all(fd: int, data: bytes) -> None:
    while data:
        data = data[Real.write(fd, data) :]


def line_of(message: object) -> bytes:
    # A lone surrogate is neither UTF-8 nor, as an escape, JSON that others can read.
    return Real.encode(message).encode("utf-8", "replace") + b"\n"


class Channel:
    """The log of a cold run. A process that a test forks stays silent."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.pid = Real.getpid()
        self.fd = os.open(os.path.join(folder, f"{self.pid}.jsonl"), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)

    def send(self, kind: str, **fields: Any) -> None:
        if Real.getpid() == self.pid:
            write_all(self.fd, line_of({"type": kind, **fields}))
