"""The statements that run when a module is imported, each with the names that it binds and depends on.

An attribute counts as a name with a dot in front, whatever it is an attribute of.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterable, Iterator

from ..source import DEFINITIONS, Source

IMPORTS = (ast.Import, ast.ImportFrom)
CONSTRUCTORS = ("__init__", "__new__", "__post_init__")


class Statement:
    """A statement of a module or of one of its classes. That of a class stands for its header alone."""

    def __init__(self, source: Source, node: ast.stmt, classes: tuple[ast.ClassDef, ...]) -> None:
        self.node = node
        self.classes = classes
        self.scope = tuple(owner.name for owner in classes)
        self.parts: list[ast.AST] = [node]
        if isinstance(node, ast.ClassDef):
            self.parts = [*node.bases, *node.keywords, *node.decorator_list]
            text = node.name + "".join(map(ast.dump, self.parts))
        else:
            text = "".join(source.lines[first_line(node) - 1 : node.end_lineno])
        self.key = self.scope, node.col_offset, text

    @functools.cached_property
    def evaluated(self) -> list[ast.AST]:
        return list(evaluated_at_once(self.parts))

    @functools.cached_property
    def binds(self) -> set[str]:
        if isinstance(self.node, ast.ClassDef):
            return {self.node.name}
        names = set()
        for node in self.evaluated:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                names.add(node.id)
            elif isinstance(node, ast.alias):
                names.add(node.asname or node.name.partition(".")[0])
            elif isinstance(node, DEFINITIONS):
                names.add(node.name)
        return names

    @functools.cached_property
    def reads(self) -> set[str]:
        return names_read(self.evaluated)

    @property
    def calls(self) -> set[str]:
        callees = [node.func for node in self.evaluated if isinstance(node, ast.Call)]
        return names_read([*callees, *getattr(self.node, "decorator_list", ())])

    @property
    def only_binds_names(self) -> bool:
        node = self.node
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            stores = [part for part in self.evaluated if isinstance(getattr(part, "ctx", None), ast.Store)]
            return node.value is not None and all(isinstance(store, (ast.Name, ast.Tuple)) for store in stores)
        return isinstance(node, (*IMPORTS, *DEFINITIONS)) and "*" not in self.binds


class Outline:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.statements = list(self._statements(source.module.body, ()))
        self._reached: dict[Statement, set[str]] = {}

    def _statements(self, body: list[ast.stmt], classes: tuple[ast.ClassDef, ...]) -> Iterator[Statement]:
        for node in body:
            if not is_idle(node):
                yield Statement(self.source, node, classes)
            if isinstance(node, ast.ClassDef):
                yield from self._statements(node.body, (*classes, node))

    @functools.cached_property
    def _functions(self) -> dict[str, list[ast.AST]]:
        """What a call of each name may run."""
        functions: dict[str, list[ast.AST]] = {}
        for statement in self.statements:
            node = statement.node
            if isinstance(node, DEFINITIONS):
                functions.setdefault(spelled(statement.scope, node.name), []).append(node)
                if statement.scope and node.name in CONSTRUCTORS:
                    functions.setdefault(statement.scope[-1], []).append(node)
        return functions

    def reached_by(self, statement: Statement) -> set[str]:
        """The functions of this module that a statement may call, and all the names that they read."""
        if statement not in self._reached:
            reached: set[str] = set()
            pending = statement.calls
            while pending:
                name = pending.pop()
                reached.add(name)
                for function in self._functions.get(name, ()):
                    pending |= names_read(ast.walk(function)) - reached
            self._reached[statement] = reached
        return self._reached[statement]


def spelled(scope: tuple[str, ...], name: str) -> str:
    """How code outside its scope refers to a name."""
    return f".{name}" if scope else name


def first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])


def is_idle(node: ast.stmt) -> bool:
    """Whether an import of the module gets nothing from this statement."""
    if isinstance(node, ast.If):
        return not node.orelse and ast.unparse(node.test) == "__name__ == '__main__'"
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def evaluated_at_once(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes and their descendants, without the bodies and annotations of functions."""
    for node in nodes:
        yield node
        if isinstance(node, (*DEFINITIONS, ast.Lambda)):
            defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
            yield from evaluated_at_once([*defaults, *getattr(node, "decorator_list", ())])
        else:
            yield from evaluated_at_once(ast.iter_child_nodes(node))


def names_read(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.Attribute):
            names.add(f".{node.attr}")
    return names
