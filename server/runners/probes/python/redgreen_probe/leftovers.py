"""Names the variables that a test has left changed.

Invariant: looking runs no project code.
"""

from __future__ import annotations

import os
import sys
from types import FunctionType, ModuleType
from typing import Any

from .state import ATOMS, is_own
from .tree import Tree, namespace_of
from .watch import own_members

# How far the attributes of a module's objects are followed, and how far what lies in a collection.
NAMED_DEPTH = 3
CONTENT_DEPTH = 3
MAX_NAMES = 20
# The starts of the names that Python, unittest and pytest keep on modules and test classes.
RUNNERS_NAMES = ("__", "tearDown_exceptions", "_classSetupFailed", "_class_cleanups")


class Leftovers:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.before: dict[str, object] = {}
        self.modules: dict[str, ModuleType] = {}

    def begin(self) -> None:
        self.modules = self.tree.modules()
        self.before = self._state()

    def changed(self) -> list[str]:
        now = self._state()
        names = sorted(name for name in {*now, *self.before} if now.get(name, self) != self.before.get(name, self))
        return [name for name in names if not any(name.startswith(f"{outer}.") for outer in names)][:MAX_NAMES]

    def _state(self) -> dict[str, object]:
        state: dict[str, object] = {f"os.environ[{name!r}]": value for name, value in os.environ.items()}
        state.pop("os.environ['PYTEST_CURRENT_TEST']", None)
        state["sys.path"] = tuple(sys.path)
        state["the working folder"] = os.getcwd() if os.path.exists(".") else None
        seen: set[int] = set()
        # A thing goes by its name in the innermost module, and not in those that import it.
        for name in sorted(self.modules, key=lambda name: ("test" in name, -name.count("."), name)):
            self._note(state, name, namespace_of(self.modules[name]), seen, NAMED_DEPTH)
        return state

    def _note(
        self, state: dict[str, object], owner: str, members: dict[str, object], seen: set[int], depth: int
    ) -> None:
        for name, value in list(members.items()):
            if not isinstance(name, str) or name.startswith(RUNNERS_NAMES) or issubclass(type(value), ModuleType):
                continue
            is_new = id(value) not in seen
            seen.add(id(value))
            state[f"{owner}.{name}"] = content(value, CONTENT_DEPTH if is_new else 0)
            if is_new and depth > 1 and (is_own(self.tree, value) or type(value) is FunctionType):
                self._note(state, f"{owner}.{name}", own_members(value), seen, depth - 1)


def content(value: object, depth: int) -> object:
    """Differs once the value is replaced or, in a collection, an item is."""
    kind = type(value)
    if kind in ATOMS:
        return kind, value if value == value else "nan"
    if depth and isinstance(value, dict) and issubclass(kind, dict):
        return id(value), [(content(key, 0), content(item, depth - 1)) for key, item in dict.items(value)]
    bases: tuple[Any, ...] = (list, set)
    for base in bases:
        if depth and issubclass(kind, base):
            return id(value), [content(item, depth - 1) for item in base.__iter__(value)]
    return id(value)
