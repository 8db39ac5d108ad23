"""Names tests, and narrows a run to the ids asked for.

Invariant: no id reaches pytest's argument parser, and a narrowed run collects nothing that the full run would not,
unless it lies outside all of that run's paths.
"""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any

import pytest

from .tree import Tree


def holders(test: str) -> list[str]:
    """The id itself, and those of the function, classes, file and folders that hold it, innermost first."""
    file, _, name = test.partition("::")
    found = [test]
    names = name.partition("[")[0].split("::") if name else []
    found += ["::".join([file, *names[:length]]) for length in range(len(names), 0, -1)]
    parts = file.split("/")
    return [*found, *("/".join(parts[:length]) for length in range(len(parts), 0, -1)), "."]


def function_of(test: str) -> str:
    file, separator, name = test.partition("::")
    return file + separator + name.partition("[")[0]


class Selection:
    def __init__(self, tree: Tree, tests: list[str] | None, skip: Iterable[str] = ()) -> None:
        self.tree = tree
        self.skip = set(skip)
        self.ids: dict[pytest.Item, str] = {}
        self.narrow(tests)

    def narrow(self, tests: list[str] | None) -> None:
        self.tests = tests
        self.files = {test.partition("::")[0] for test in tests or ()}
        self.folders = {folder for file in self.files for folder in holders(file)}

    def id_of(self, node: pytest.Item | pytest.Collector) -> str:
        known = self.ids.get(node) if isinstance(node, pytest.Item) else None
        if known:
            return known
        file = self.tree.spelled(str(node.path)) or node.nodeid.partition("::")[0] or "."
        name = node.nodeid.partition("::")[2] or (node.name if isinstance(node, pytest.Item) else "")
        return f"{file}::{name.replace(self.tree.root, self.tree.workspace)}" if name else file

    def needs(self, path: str) -> bool:
        name = self.tree.spelled(path)
        if name is None:
            return True
        if name in self.skip:
            return False
        # In pytest 7 a package is collected through its `__init__.py`.
        folder = os.path.dirname(name) or "." if name.endswith("__init__.py") else name
        return self.tests is None or folder in self.folders or not self.files.isdisjoint(holders(name))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, Any, None]:
        config = session.config
        if not config.option.pyargs:
            paths = {
                arg: os.path.normpath(os.path.join(self.tree.start, arg.partition("::")[0])) for arg in config.args
            }
            roots = {self.tree.spelled(path) for path in paths.values()}
            reached = {folder for root in roots if root for folder in holders(root)}
            beyond = [file for file in sorted(self.files) if file not in reached and roots.isdisjoint(holders(file))]
            config.args[:] = [arg for arg, path in paths.items() if self.needs(path)]
            config.args += filter(os.path.exists, map(self.tree.absolute, beyond))
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return None if self.needs(str(collection_path)) else True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        yield
        seen: dict[str, int] = {}
        for item in items:
            test = self.id_of(item)
            seen[test] = seen.get(test, 0) + 1
            self.ids[item] = test if seen[test] == 1 else f"{test}[#{seen[test]}]"
        if self.tests is not None:
            # An id whose parameters differ from run to run stands for its function.
            wanted = {test if test in seen or "[#" in test else function_of(test) for test in self.tests}
            items[:] = [item for item in items if not wanted.isdisjoint(holders(self.ids[item]))]
        items[:] = [item for item in items if self.ids[item] not in self.skip]
