"""Records the values of names as chosen lines are about to run.

Invariant: reading a value runs none of the project's properties. Only printing it runs project code, its `__repr__`.

To describe every visit of a line in a hot loop would take far longer than the test. So visits are counted, and if a
line's last one was passed over, the trial is repeated with the counts, which tell the last visits from the others.
"""

from __future__ import annotations

import dis
import functools
import inspect
import re
import reprlib
import sys
import threading
from collections import deque
from types import CodeType, FrameType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

from .tree import Tree, file_of
from .wire import Message, Real, bounded

# What a watched test gets beyond its limit. Past half of it, only a line's first visit is recorded.
WATCH_SECONDS = 1.0
# Recording may take this long, and then as long again as the test itself.
FREE_SECONDS = 0.02
LAST_VISITS = 3
MAX_TEXT = 200
MAX_NAMES = 120
MISSING = object()
ADDRESS = re.compile(r" at 0x[0-9a-f]+")


class Printer(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxstring, self.maxother, self.maxlong = 3, 120, 120, 60
        self.maxlist = self.maxtuple = self.maxset = self.maxfrozenset = self.maxdeque = self.maxdict = 12

    def repr_instance(self, x: Any, level: int) -> str:
        members = own_members(x)
        kind: Any = type(x)
        if kind.__repr__ is not object.__repr__ or not members:
            return ADDRESS.sub("", super().repr_instance(x, level))
        shown = (f"{name}={self.repr1(value, level - 1)}" for name, value in list(members.items())[:6])
        return f"{kind.__name__}({', '.join(shown) if level > 0 else '...'})"


def own_members(value: object) -> dict[str, object]:
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        return {}


def attribute(owner: object, name: str) -> object:
    found = inspect.getattr_static(owner, name, MISSING)
    if isinstance(found, (MemberDescriptorType, GetSetDescriptorType)) or type(found).__name__ == "_tuplegetter":
        return getattr(owner, name, MISSING)
    is_computed = hasattr(type(found), "__get__") and not callable(found) and name not in own_members(owner)
    return MISSING if is_computed else found


def evaluate(path: str, frame: FrameType) -> object:
    first, *rest = path.split(".")
    value: object = frame.f_locals.get(first, MISSING)
    if value is MISSING and first not in frame.f_code.co_varnames:
        value = frame.f_globals.get(first, MISSING)
    for name in rest:
        if value is not MISSING:
            private = [f"_{base.__name__.lstrip('_')}{name}" for base in type(value).__mro__ if name.startswith("__")]
            found = (attribute(value, spelling) for spelling in [name, *private])
            value = next((it for it in found if it is not MISSING), MISSING)
    return value


@functools.lru_cache(maxsize=1024)
def lines_of(code: CodeType) -> frozenset[int | None]:
    return frozenset(line for _, line in dis.findlinestarts(code))


class WatchedLine:
    def __init__(self, file: str, line: int) -> None:
        self.file = file
        self.line = line
        self.names: list[str] = []
        self.count = 0
        self.first: list[tuple[int, Message]] = []
        self.last: deque[tuple[int, Message]] = deque(maxlen=LAST_VISITS)
        self.has_last_visit = True
        # How often an earlier run of the same trial came by.
        self.known_count: int | None = None


class Watcher:
    def __init__(self, tree: Tree, watches: list[Message], visit_counts: list[int] | None) -> None:
        self.tree = tree
        self.files: dict[str, dict[int, WatchedLine]] = {}
        for watch in watches:
            file, line = watch["file"], watch["line"]
            self.files.setdefault(file, {}).setdefault(line, WatchedLine(file, line)).names += watch["names"]
        self.lines = [watched for lines in self.files.values() for watched in lines.values()]
        for watched, count in zip(self.lines, visit_counts or []):
            watched.known_count = count
        self.other_files: set[object] = set()
        self.members: dict[type, dict[str, bool]] = {}
        self.printer = Printer()
        self.count = 0
        self.spent = 0.0
        self.started = Real.clock()

    def __enter__(self) -> None:
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def __exit__(self, *_error: object) -> None:
        sys.settrace(None)
        threading.settrace(None)

    def findings(self) -> Message:
        """The `visits` and, if another run would find later ones, the `visit_counts`."""
        numbered = [visit for watched in self.lines for visit in [*watched.first, *watched.last]]
        found: Message = {"visits": [visit for _, visit in sorted(numbered, key=lambda it: it[0])]}
        if not all(watched.has_last_visit for watched in self.lines):
            found["visit_counts"] = [watched.count for watched in self.lines]
        return found

    def _on_call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        # Asking a frame for its code would also call every audit hook.
        path = frame.f_globals.get("__file__")
        if path in self.other_files:
            return None
        code = frame.f_code
        lines = self.files.get(self.tree.relative(code.co_filename) or "")
        if lines is None:
            if path == code.co_filename:
                self.other_files.add(path)
            return None
        if lines.keys().isdisjoint(lines_of(code)):
            return None

        def on_line(frame: FrameType, event: str, _argument: object) -> Any:
            if event == "line" and frame.f_lineno in lines:
                self._visit(frame, lines[frame.f_lineno])
            return on_line

        return on_line

    def _visit(self, frame: FrameType, watched: WatchedLine) -> None:
        started = Real.clock()
        watched.count += 1
        watched.has_last_visit = watched.count == 1 or self._is_worth_recording(watched, started)
        if not watched.has_last_visit:
            return
        names = dict.fromkeys(watched.names)
        values = [described for name in names if (described := self._describe(name, frame))]
        self.count += 1
        visit = self.count, {"file": watched.file, "line": watched.line, "values": values}
        (watched.last if watched.first else watched.first).append(visit)
        self.spent += Real.clock() - started

    def _is_worth_recording(self, watched: WatchedLine, now: float) -> bool:
        if self.spent > WATCH_SECONDS / 2:
            return False
        if watched.known_count is not None:
            return watched.count > watched.known_count - LAST_VISITS
        own_time = now - self.started - self.spent
        return self.spent < FREE_SECONDS + own_time

    def _describe(self, name: str, frame: FrameType) -> Message | None:
        try:
            value = evaluate(name, frame)
            if value is MISSING:
                return None
            members = self._members_of(value)
            return {
                "name": name,
                "text": bounded(self.printer.repr(value), MAX_TEXT),
                "type": type(value).__name__,
                "fields": [name for name, is_method in members.items() if not is_method][:MAX_NAMES],
                "methods": [name for name, is_method in members.items() if is_method][:MAX_NAMES],
            }
        except Exception:
            return None

    def _members_of(self, value: object) -> dict[str, bool]:
        """Each name, and whether it can be called. Private names count for the project's own objects."""
        kind = value if isinstance(value, type) else type(value)
        home = value if isinstance(value, ModuleType) else sys.modules.get(kind.__module__)
        hidden = "__" if self.tree.relative(file_of(home)) else "_"

        def classified(members: Any) -> dict[str, bool]:
            named = (
                (name, it) for name, it in members.items() if isinstance(name, str) and not name.startswith(hidden)
            )
            return {name: callable(it) or isinstance(it, (classmethod, staticmethod)) for name, it in named}

        if kind not in self.members:
            self.members[kind] = {
                name: it for base in kind.__mro__[::-1] for name, it in classified(vars(base)).items()
            }
        return self.members[kind] if kind is value else {**classified(own_members(value)), **self.members[kind]}
