"""Notices when project code replaces the machinery that runs, judges or reports tests.

Installed plugins may do so, and a conftest may implement hooks.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from .tree import Tree, file_of

PYTEST = "runner reports outcomes nodes main python python_api raises recwarn skipping unittest doctest subtests"
PROBE = ["reporter", "outcome", "wire", "with_pytest.cold", "with_pytest.outcome", "with_pytest.tally"]
PROBE += ["with_unittest.cold", "with_unittest.running"]
MODULES = [
    *(f"_pytest.{name}" for name in [*PYTEST.split(), "assertion.rewrite", "_code.code"]),
    *("pytest", "pluggy._callers", "pluggy._hooks", "doctest", "unittest", "unittest.case", "unittest.suite"),
    *(f"{__package__}.{name}" for name in PROBE),
]


def inner(value: Any) -> Any:
    return value.__func__ if isinstance(value, (staticmethod, classmethod)) else value


def code_of(value: object) -> object:
    return inner(value).__code__ if isinstance(inner(value), FunctionType) else None


def source_of(value: Any) -> str:
    value = inner(value.fget if isinstance(value, property) else value)
    if isinstance(value, FunctionType):
        return value.__code__.co_filename
    return file_of(sys.modules.get((value if isinstance(value, type) else type(value)).__module__))


class Guard:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.watched: set[str] = set()
        self.parts: list[tuple[str, object, str, object, object]] = []
        self.plugins: set[int] = set()
        self._watch("builtins", sys.modules["builtins"], ["AssertionError"])

    def watch_modules(self) -> None:
        """Takes note of the modules that have been imported since the last call. The first comes before the project."""
        for name in MODULES:
            module = sys.modules.get(name)
            if module is not None and name not in self.watched:
                self.watched.add(name)
                self._watch(name, module, list(vars(module)))
                for value in list(vars(module).values()):
                    if isinstance(value, type) and value.__module__ == name:
                        self._watch(f"{name}.{value.__name__}", value, list(vars(value)))

    def findings(self) -> Iterator[str]:
        for label, owner, name, original, code in self.parts:
            value = vars(owner).get(name)
            if value is not original or code_of(value) is not code:
                source = source_of(value)
                file = self.tree.relative(source)
                if file or "-packages/" not in source or "/_pytest/" in source:
                    yield f"{label}.{name} was replaced" + (f" by code in {file}" if file else "")

    def _watch(self, label: str, owner: object, names: list[str]) -> None:
        members = vars(owner)
        for name in names:
            value = members[name]
            if isinstance(value, (FunctionType, type, property, staticmethod, classmethod)):
                self.parts.append((label, owner, name, value, code_of(value)))
