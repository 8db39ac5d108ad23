"""A file in the states that a replay deals with, and the function in it that is recorded."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator
from typing import NamedTuple

from ..source import DEFINITIONS, Source, Unit
from ..source import Definition as Node
from ..tree import Tree
from ..wire import Message
from .edits import Definition
from .outline import Outline, first_line


class File:
    """`original` is as the worker started with it, and `loaded` has the trial's change."""

    def __init__(self, name: str, original: Source, change: Message | None, is_swapped: bool) -> None:
        self.name = name
        self.original = original
        self.loaded = Source(original.path, original.content(change)) if change else original
        # A swap leaves the functions below it at their old lines.
        self.swapped_line = original.narrowed(change)[0] if change and is_swapped else None

    @functools.cached_property
    def outline(self) -> Outline:
        return Outline(self.loaded)

    def definition(self, unit: Unit, node: Node) -> Definition:
        """`node` is the unit's own, or one nested in it."""
        line = first_line(node)
        if self.swapped_line is not None and unit.first > self.swapped_line:
            line -= len(self.loaded.lines) - len(self.original.lines)
        return Definition(self.name, node.name, line)


class Files:
    def __init__(self, tree: Tree, request: Message) -> None:
        self.tree = tree
        # Where the trial's changes are on disk, the request has them here, each with the content that it replaced.
        self.written = {change["file"]: change for change in request.get("written", ())}
        self.changes = {change["file"]: change for change in request["changes"]} or self.written
        self._files: dict[str, File] = {}

    def get(self, name: str) -> File:
        if name not in self._files:
            raw = self.written[name]["original"].encode("latin-1") if name in self.written else None
            original = Source(self.tree.absolute(name), raw)
            self._files[name] = File(name, original, self.changes.get(name), is_swapped=not self.written)
        return self._files[name]


class Target(NamedTuple):
    """The function that is recorded."""

    definition: Definition
    unit: Unit
    node: Node
    # The class whose method it is.
    owner: str | None

    @property
    def decorators(self) -> set[str]:
        return {ast.unparse(decorator).rpartition(".")[2] for decorator in self.node.decorator_list}


def find_target(file: File, name: str, line: int) -> Target | None:
    before = [node for node, _ in functions_named(file.original.module, name)]
    around = [index for index, node in enumerate(before) if first_line(node) <= line <= (node.end_lineno or 0)]
    after = list(functions_named(file.loaded.module, name))
    if not around or len(after) != len(before):
        return None
    node, owner = after[around[-1]]
    unit = file.loaded.unit_around(node.lineno, node.lineno)
    return Target(file.definition(unit, node), unit, node, owner) if unit else None


def functions_named(parent: ast.AST, name: str, owner: str | None = None) -> Iterator[tuple[Node, str | None]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, DEFINITIONS):
            if node.name == name:
                yield node, owner
            yield from functions_named(node, name)
        elif not isinstance(node, ast.expr):
            yield from functions_named(node, name, node.name if isinstance(node, ast.ClassDef) else owner)
