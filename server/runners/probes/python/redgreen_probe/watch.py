"""Records the values of names as chosen lines are about to run.

Invariant: reading a value runs none of the project's properties. Only printing it runs project code, its `__repr__`.
"""

from __future__ import annotations

import inspect
import re
import reprlib
import sys
import threading
from collections import deque
from types import FrameType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

from .tree import Tree, file_of
from .wire import Message, Real, bounded

# Past this much time spent on recording, later visits are left out.
WATCH_SECONDS = 1.0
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


class Watcher:
    def __init__(self, tree: Tree, watches: list[Message]) -> None:
        self.tree = tree
        self.names: dict[str, dict[int, list[str]]] = {}
        for watch in watches:
            self.names.setdefault(watch["file"], {}).setdefault(watch["line"], []).extend(watch["names"])
        self.first: dict[tuple[str, int], tuple[int, Message]] = {}
        self.last: dict[tuple[str, int], deque[tuple[int, Message]]] = {}
        self.members: dict[type, dict[str, bool]] = {}
        self.printer = Printer()
        self.count = 0
        self.spent = 0.0

    def __enter__(self) -> None:
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def __exit__(self, *_error: object) -> None:
        sys.settrace(None)
        threading.settrace(None)

    def visits(self) -> list[Message]:
        numbered = [*self.first.values(), *(visit for visits in self.last.values() for visit in visits)]
        return [visit for _, visit in sorted(numbered, key=lambda it: it[0])]

    def _on_call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        file = self.tree.relative(frame.f_code.co_filename)
        if file is None or file not in self.names or self.spent > WATCH_SECONDS / 2:
            return None
        lines = self.names[file]

        def on_line(frame: FrameType, event: str, _argument: object) -> Any:
            if event == "line" and frame.f_lineno in lines:
                self._record(frame, file, lines[frame.f_lineno])
            return on_line

        return on_line

    def _record(self, frame: FrameType, file: str, names: list[str]) -> None:
        key, started = (file, frame.f_lineno), Real.clock()
        if key in self.first and self.spent > WATCH_SECONDS / 2:
            return
        values = [described for name in dict.fromkeys(names) if (described := self._describe(name, frame))]
        self.count += 1
        visit = self.count, {"file": file, "line": frame.f_lineno, "values": values}
        if self.first.setdefault(key, visit) is not visit:
            self.last.setdefault(key, deque(maxlen=LAST_VISITS)).append(visit)
        self.spent += Real.clock() - started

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
