"""Notices the calls of one function while tests run, and sees to it that a snapshot can replay each new one.

It uses a trace function, so the function's code stays as it is, whatever has wrapped it or will make it.
"""

from __future__ import annotations

import contextlib
import dis
import itertools
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any, NamedTuple

from ..state import same
from ..tree import Tree
from ..wire import Real
from .calls import Call, key_of, parameters_of
from .context import Surroundings, pack, singletons_of, unpack
from .edits import Definition
from .snapshot import Snapshot
from .system import System

MAX_CALLS = 48
MAX_CALLS_OF_TEST = 8
# Forks are costly. Past the first number a test gets only one, and past the second none.
FREE_SNAPSHOTS = 8
MAX_SNAPSHOTS = 32
# A test that keeps repeating its calls is left alone after this many, or after this many seconds of looking.
MAX_LOOKS = 200
MAX_LOOKING_TIME = 0.2


class Recorded(NamedTuple):
    snapshot: Snapshot
    # The pickled arguments, or None for the call at which the snapshot was taken.
    packed: str | None
    ids: dict[str, int]
    # How many calls its first test had added before it.
    turn: int
    tests: list[str]


class Taken(NamedTuple):
    """A snapshot, and the circumstances in which it was taken."""

    snapshot: Snapshot
    test: str
    # The current folder, and the content of a closure's variables.
    texts: list[str]
    surroundings: list[object]
    singletons: dict[int, object]


class Recorder:
    def __init__(self, tree: Tree, definition: Definition, take: Callable[[Call], Snapshot]) -> None:
        self.tree = tree
        self.definition = definition
        self.take = take
        self.pid = Real.getpid()
        self.calls: dict[str, Recorded] = {}
        self.taken: list[Taken] = []
        self.surroundings: Surroundings | None = None
        self.lock = threading.Lock()
        self.starts: dict[CodeType, int] = {}
        self.test = ""
        self.room = 0
        self.turn = 0
        self.looks = 0
        self.looking_time = 0.0

    @contextlib.contextmanager
    def recording(self, test: str) -> Iterator[None]:
        self.test = test
        self.room = self._room()
        self.turn = 0
        self.looks = MAX_LOOKS
        self.looking_time = 0.0
        name = self.definition.name

        def on_call(frame: FrameType, _event: str, _argument: object) -> None:
            if frame.f_code.co_name == name:
                self._consider(frame)

        threading.settrace(on_call)
        sys.settrace(on_call)
        try:
            yield
        finally:
            sys.settrace(None)
            threading.settrace(None)
            self.looks = 0

    def _room(self) -> int:
        """How many calls of a further test could be among those that are chosen."""
        turns = Counter(call.turn for call in self.calls.values())
        held = itertools.accumulate(turns[turn] for turn in range(MAX_CALLS_OF_TEST))
        return sum(count < MAX_CALLS for count in held)

    def chosen(self) -> dict[str, Recorded]:
        """Every test's first call comes before any test's second."""
        return dict(sorted(self.calls.items(), key=lambda entry: entry[1].turn)[:MAX_CALLS])

    def end(self) -> None:
        for taken in self.taken:
            taken.snapshot.end()

    def _consider(self, frame: FrameType) -> None:
        code = frame.f_code
        if code.co_firstlineno != self.definition.line or self.tree.relative(code.co_filename) != self.definition.file:
            return
        if self.looks <= 0 or self.looking_time > MAX_LOOKING_TIME or Real.getpid() != self.pid:
            sys.settrace(None)
        elif not self._is_resumed(frame) and not is_recursive(frame):
            # Whatever goes wrong here must not fail the test.
            with self.lock, contextlib.suppress(Exception):
                self._record(frame)

    def _is_resumed(self, frame: FrameType) -> bool:
        """A generator or coroutine is entered again after each pause."""
        code = frame.f_code
        if code not in self.starts:
            self.starts[code] = next((it.offset for it in dis.get_instructions(code) if it.opname == "RESUME"), -1)
        return frame.f_lasti > self.starts[code]

    def _record(self, frame: FrameType) -> None:
        self.looks -= 1
        variables = dict(frame.f_locals)
        arguments = {name: variables[name] for name in parameters_of(frame.f_code)}
        captured = [variables[name] for name in frame.f_code.co_freevars if name in variables]
        started = System.cpu_clock()
        try:
            key = key_of(arguments, captured)
            if key not in self.calls and self.turn < self.room:
                self._add(key, frame, arguments, captured)
                self.turn += key in self.calls
        finally:
            self.looking_time += System.cpu_clock() - started
        if key in self.calls and self.test not in self.calls[key].tests:
            self.calls[key].tests.append(self.test)

    def _add(self, key: str, frame: FrameType, arguments: dict[str, Any], captured: list[object]) -> None:
        ids = {name: id(value) for name, value in arguments.items()}
        self.surroundings = self.surroundings or Surroundings(self.tree, frame.f_globals)
        surroundings = self.surroundings.read(frame, captured)
        texts = [System.getcwd(), key_of({}, captured)]
        alike = next((it for it in self.taken if it.texts == texts and same(it.surroundings, surroundings)), None)
        if alike is not None:
            with contextlib.suppress(Exception):
                packed = pack(arguments, alike.singletons)
                if key_of(unpack(packed, alike.singletons), captured) == key:
                    self.calls[key] = Recorded(alike.snapshot, packed, ids, self.turn, [])
                    return
        count = len(self.taken)
        if count < FREE_SNAPSHOTS or (count < MAX_SNAPSHOTS and self.taken[-1].test != self.test):
            singletons = singletons_of(frame.f_globals)
            snapshot = self.take(Call(frame.f_code, arguments, captured, singletons))
            self.taken.append(Taken(snapshot, self.test, texts, surroundings, singletons))
            self.calls[key] = Recorded(snapshot, None, ids, self.turn, [])


def is_recursive(frame: FrameType) -> bool:
    caller = frame.f_back
    while caller is not None and caller.f_code is not frame.f_code:
        caller = caller.f_back
    return caller is not None
