"""Records which lines of the tree run.

Invariant: recording changes no outcome, so it must not slow a test past its limit. Where tracing is dear, what shows
nothing new for long is no longer traced, and the functions then running count as having run in full.
Lines beneath the `<module>` frame of a file of the tree count as initialisation, whichever test imported it.
"""

from __future__ import annotations

import dis
import sys
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from .tree import Tree

Lines = dict[str, set[int]]
# How many steps of one function, and how many calls of one test, may pass without a new line.
STEPS = 20_000
CALLS = 100_000


def merge(into: Lines, lines: Lines) -> None:
    for file, numbers in lines.items():
        into.setdefault(file, set()).update(numbers)


def listed(lines: Lines) -> dict[str, list[int]]:
    return {file: [number for number in numbers if number] for file, numbers in lines.items()}


class Recorder:
    """Records nothing. Its subclasses report each line once, until the sink changes."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.load: Lines = {}
        self.sink = self.load
        self._outer: list[Lines] = []

    def push(self, sink: Lines) -> None:
        self._outer.append(self.sink)
        self._switch(sink)

    def pop(self) -> None:
        self._switch(self._outer.pop() if self._outer else self.load)

    def unrecorded(self, function: Callable[..., object]) -> Callable[..., object]:
        def unrecorded_call(*arguments: object, **named: object) -> object:
            self.push({})
            try:
                return function(*arguments, **named)
            finally:
                self.pop()

        return unrecorded_call

    def reset(self, sink: Lines) -> None:
        """Also forgets the imports whose end was missed."""
        self._outer.clear()
        self._switch(sink)

    def _switch(self, sink: Lines) -> None:
        if sink is not self.sink:
            self.sink = sink
            self.rearm()

    def rearm(self) -> None:
        """Makes the lines seen so far report again."""

    def resume(self) -> None:
        """Project code is about to run."""

    def pause(self) -> None:
        """Only the runner runs for a while."""


class Monitor(Recorder):
    """Uses `sys.monitoring`, where a line that has reported costs nothing more."""

    def __init__(self, tree: Tree, monitoring: Any) -> None:
        super().__init__(tree)
        self.monitoring = monitoring
        self.events = events = monitoring.events
        self.tool = next(tool for tool in (4, 3, 1, 2, 0) if monitoring.get_tool(tool) is None)
        self.touched: dict[int, CodeType] = {}
        monitoring.use_tool_id(self.tool, "redgreen")
        monitoring.register_callback(self.tool, events.PY_START, self._start)
        monitoring.register_callback(self.tool, events.LINE, self._line)
        monitoring.register_callback(self.tool, events.PY_RETURN, self._leave)
        monitoring.register_callback(self.tool, events.PY_UNWIND, self._leave)
        monitoring.set_events(self.tool, events.PY_START | events.PY_UNWIND)

    def rearm(self) -> None:
        touched, self.touched = self.touched, {}
        for code in list(touched.values()):
            self.monitoring.set_local_events(self.tool, code, 0)
            self.monitoring.set_local_events(self.tool, code, self.events.LINE)

    def _start(self, code: CodeType, _offset: int) -> object:
        if self.tree.relative(code.co_filename):
            if code.co_name == "<module>":
                self.push(self.load)
                self.monitoring.set_local_events(self.tool, code, self.events.LINE | self.events.PY_RETURN)
                return None
            self.monitoring.set_local_events(self.tool, code, self.events.LINE)
        return self.monitoring.DISABLE

    def _line(self, code: CodeType, line: int) -> object:
        self.sink.setdefault(self.tree.relative(code.co_filename) or "", set()).add(line)
        if code.co_name != "<module>":
            self.touched[id(code)] = code
        return self.monitoring.DISABLE

    def _leave(self, code: CodeType, _offset: int, _value: object) -> None:
        if code.co_name == "<module>" and self.tree.relative(code.co_filename):
            self.pop()


class Tracer(Recorder):
    """Uses `sys.settrace`, and stops tracing a function once it has nothing new to show."""

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self.touched: list[Callable[[], None]] = []
        self.calls = 0
        foreign: set[object] = set()
        entries: dict[int, Callable[[], Any]] = {}
        # Kept, so that no id in `entries` is used again.
        self.codes: list[CodeType] = []

        def on_call(frame: FrameType, _event: str, _argument: object) -> Any:
            self.calls += 1
            if self.calls > CALLS:
                self._tire(frame)
            # Most calls are into libraries. Asking a frame for its code would also call every audit hook.
            if frame.f_globals.get("__file__") in foreign:
                return None
            code = frame.f_code
            entry = entries.get(id(code))
            if entry is None:
                file = tree.relative(code.co_filename)
                if file is None:
                    if frame.f_globals.get("__file__") == code.co_filename:
                        foreign.add(code.co_filename)
                    return None
                self.codes.append(code)
                entry = entries[id(code)] = self._follow(code, file)
            return entry()

        self.on_call = on_call
        threading.settrace(on_call)

    def rearm(self) -> None:
        touched, self.touched = self.touched, []
        for forget in touched:
            forget()

    def resume(self) -> None:
        self.calls = 0
        sys.settrace(self.on_call)

    def pause(self) -> None:
        sys.settrace(None)

    def _tire(self, frame: FrameType | None) -> None:
        self.calls = 0
        if self.sink is self.load:
            return
        sys.settrace(None)
        while frame is not None:
            if file := self.tree.relative(frame.f_code.co_filename):
                self.sink.setdefault(file, set()).update(body_of(frame.f_code))
            frame = frame.f_back

    def _follow(self, code: CodeType, file: str) -> Callable[[], Any]:
        """Makes the function that gives a new frame of `code` its tracer."""
        is_module = code.co_name == "<module>"
        body = body_of(code)
        seen: set[int] = set()
        idle, done = 0, False

        def forget() -> None:
            nonlocal idle, done
            seen.clear()
            idle, done = 0, False

        def on_line(frame: FrameType, event: str, _argument: object) -> Any:
            nonlocal idle, done
            if event != "line":
                if is_module and event == "return":
                    self.pop()
            elif frame.f_lineno not in seen:
                if not seen:
                    self.touched.append(forget)
                seen.add(frame.f_lineno)
                self.sink.setdefault(file, set()).add(frame.f_lineno)
                idle, done, self.calls = 0, body <= seen, 0
            elif (idle := idle + 1) > STEPS:
                self.sink.setdefault(file, set()).update(body)
                done, frame.f_trace_lines = True, False
            return on_line

        def enter() -> Any:
            if is_module:
                self.push(self.load)
            return None if done and not is_module else on_line

        return enter


def body_of(code: CodeType) -> set[int]:
    every = {line for _, line in dis.findlinestarts(code) if line}
    # The line of the `def` is listed, but never runs.
    return every - {code.co_firstlineno} or every


def untraced(function: Callable[..., object]) -> Callable[..., object]:
    def call(*arguments: object) -> object:
        tracer = sys.gettrace()
        sys.settrace(None)
        try:
            return function(*arguments)
        finally:
            sys.settrace(tracer)

    return call


def recorder(tree: Tree, wanted: bool) -> Recorder:
    monitoring = getattr(sys, "monitoring", None)
    if not wanted:
        return Recorder(tree)
    return Monitor(tree, monitoring) if monitoring else Tracer(tree)
