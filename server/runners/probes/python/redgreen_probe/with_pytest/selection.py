"""Names pytest's nodes, and has it collect only what is asked for.

Invariant: a narrowed run collects nothing that the full run would not, unless it lies outside all of that run's paths.
"""

from __future__ import annotations

import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from ..selection import Selection, holders


class Items:
    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.tree = selection.tree
        self.ids: dict[pytest.Item, str] = {}

    def id_of(self, node: pytest.Item | pytest.Collector) -> str:
        known = self.ids.get(node) if isinstance(node, pytest.Item) else None
        if known:
            return known
        file = self.tree.spelled(str(node.path)) or node.nodeid.partition("::")[0] or "."
        name = node.nodeid.partition("::")[2] or (node.name if isinstance(node, pytest.Item) else "")
        return f"{file}::{name.replace(self.tree.root, self.tree.workspace)}" if name else file

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, Any, None]:
        config = session.config
        if not config.option.pyargs:
            paths = {
                arg: os.path.normpath(os.path.join(self.tree.start, arg.partition("::")[0])) for arg in config.args
            }
            roots = {self.tree.spelled(path) for path in paths.values()}
            reached = {folder for root in roots if root for folder in holders(root)}
            files = sorted(self.selection.files)
            beyond = [file for file in files if file not in reached and roots.isdisjoint(holders(file))]
            config.args[:] = [arg for arg, path in paths.items() if self.selection.needs(path)]
            config.args += filter(os.path.exists, map(self.tree.absolute, beyond))
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return None if self.selection.needs(str(collection_path)) else True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        yield
        chosen = self.selection.choose([self.id_of(item) for item in items])
        self.ids.update({item: test for item, test in zip(items, chosen) if test})
        items[:] = [item for item, test in zip(items, chosen) if test]
