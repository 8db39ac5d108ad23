"""A file of the tree as lines, and the outermost functions in it, each of which can be compiled on its own."""

from __future__ import annotations
import __future__

import ast
import functools
import inspect
import io
import re
import tokenize
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Union

from .wire import Message

Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef]
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# `str.splitlines` also breaks at form feeds and the like, which Python's parser does not.
LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
KINDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
# A nested function within its unit: at each level its name, and which of that name it is.
Place = tuple[tuple[str, int], ...]


def quietly(text: str | bytes | ast.Module, path: str, flags: int = 0) -> object:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(text, path, "exec", flags, dont_inherit=True)


def compiles(content: bytes) -> bool:
    try:
        quietly(content, "<candidate>")
    except (SyntaxError, ValueError):
        return False
    return True


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


class Source:
    def __init__(self, path: str, raw: bytes | None = None) -> None:
        """`raw` stands in for what is on disk."""
        self.path = path
        if raw is None:
            with open(path, "rb") as file:
                raw = file.read()
        self.raw = raw
        self.encoding = tokenize.detect_encoding(io.BytesIO(self.raw).readline)[0]
        self.lines: list[str] = LINE.findall(self.raw.decode(self.encoding))

    def content(self, change: Message) -> bytes:
        lines = [*self.lines[: change["first"] - 1], change["text"], *self.lines[change["last"] :]]
        return "".join(lines).encode(self.encoding)

    def narrowed(self, change: Message) -> tuple[int, int, list[str]]:
        """The change without the lines that it leaves as they are. An insertion ends before it begins."""
        first, last, new = change["first"], min(change["last"], len(self.lines)), LINE.findall(change["text"])
        while new and first <= last and new[-1] == self.lines[last - 1]:
            last, new = last - 1, new[:-1]
        while new and first <= last and new[0] == self.lines[first - 1]:
            first, new = first + 1, new[1:]
        return first, last, new

    def unit_around(self, first: int, last: int) -> Unit | None:
        return next((unit for unit in self.units if unit.first <= min(first, last) and last <= unit.last), None)

    @functools.cached_property
    def module(self) -> ast.Module:
        module = quietly(self.raw, self.path, ast.PyCF_ONLY_AST)
        assert isinstance(module, ast.Module)
        return module

    @functools.cached_property
    def future_flags(self) -> int:
        flags = 0
        for node in self.module.body:
            if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                for alias in node.names:
                    flags |= getattr(__future__, alias.name).compiler_flag
        return flags

    @functools.cached_property
    def units(self) -> list[Unit]:
        return list(self._units_in(self.module, {}, self.future_flags))

    def _units_in(self, parent: ast.AST, headers: dict[str, str], flags: int) -> Iterator[Unit]:
        """`headers` has, by its indentation, a stand-in for the first line of each enclosing block."""
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, DEFINITIONS):
                yield Unit(self, node, [indent + header for indent, header in headers.items()], flags)
            elif isinstance(node, ast.stmt):
                header = f"class {node.name}:\n" if isinstance(node, ast.ClassDef) else "if 1:\n"
                yield from self._units_in(node, {**headers, indent_of(self.lines[node.lineno - 1]): header}, flags)
            elif not isinstance(node, ast.expr):
                yield from self._units_in(node, headers, flags)


class Unit:
    """A function that no other function holds.

    Compiled at its own lines below stand-ins for its classes, it gets the same name mangling, class cell and line
    numbers as in the whole file.
    """

    def __init__(self, source: Source, node: Definition, headers: list[str], flags: int) -> None:
        self.source = source
        self.node = node
        self.flags = flags
        self.first = min(part.lineno for part in [node, *node.decorator_list])
        self.last = node.end_lineno or node.lineno
        self.depth = len(headers)
        self.preamble = "\n" * (self.first - 1 - len(headers)) + "".join(headers)
        start = node.body[0]
        self.indent = indent_of(source.lines[start.lineno - 1])
        # From this line on, an indented change cannot reach the signature or the docstring.
        self.body = start.lineno if len(self.indent) == start.col_offset else self.last + 2
        if ast.get_docstring(node, clean=False) is not None:
            self.body = max(self.body, (start.end_lineno or 0) + 1)

    def text(self, first: int, last: int, new: list[str]) -> str:
        lines = self.source.lines
        return "".join([self.preamble, *lines[self.first - 1 : first - 1], *new, *lines[last : self.last]])

    def is_in_body(self, first: int, new: list[str]) -> bool:
        return first >= self.body and all(line.startswith(self.indent) or line.isspace() for line in new)

    def parse(self, text: str) -> ast.Module:
        module = quietly(text, self.source.path, self.flags | ast.PyCF_ONLY_AST)
        assert isinstance(module, ast.Module)
        return module

    def only_definition(self, module: ast.Module) -> Definition | None:
        """The function in a parsed text of this unit, if that holds nothing else."""
        body = module.body
        for _ in range(self.depth):
            body = getattr(body[0], "body", []) if len(body) == 1 else []
        return body[0] if len(body) == 1 and isinstance(body[0], DEFINITIONS) else None

    def differs_in_body_alone(self, module: ast.Module) -> bool:
        node = self.only_definition(module)
        return node is not None and head_of(node) == head_of(self.node)

    def compile(self, text: str | ast.Module) -> CodeType | None:
        module = quietly(text, self.source.path, self.flags)
        assert isinstance(module, CodeType)
        pending = nested(module)
        for code in pending:
            if (
                code.co_name == self.node.name
                and code.co_firstlineno == self.first
                and code.co_flags & inspect.CO_OPTIMIZED
            ):
                return code
            pending += nested(code)
        return None


def nested(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def places(code: CodeType, place: Place = ()) -> dict[Place, CodeType]:
    found = {place: code}
    counts: dict[str, int] = {}
    for inner in nested(code):
        counts[inner.co_name] = counts.get(inner.co_name, 0) + 1
        found.update(places(inner, (*place, (inner.co_name, counts[inner.co_name]))))
    return found


def siblings(codes: dict[Place, CodeType], place: Place) -> int:
    return sum(1 for other in codes if other and other[:-1] == place[:-1] and other[-1][0] == place[-1][0])


def keep_free(module: ast.Module, names: dict[str, set[str]]) -> None:
    """Code fits a closure only if it has the same free variables, so those it has lost are named in a dead branch."""
    for node in ast.walk(module):
        if isinstance(node, DEFINITIONS) and node.name in names:
            mention = ast.Tuple([ast.Name(name, ast.Load()) for name in names[node.name]], ast.Load())
            node.body.append(ast.copy_location(ast.If(ast.Constant(0), [ast.Expr(mention)], []), node.body[-1]))
    ast.fix_missing_locations(module)


def head_of(node: Definition) -> list[object]:
    """All of a function that is evaluated where it is defined."""
    parts = [node.args, node.returns, *node.decorator_list, *getattr(node, "type_params", ())]
    return [type(node), node.name, ast.get_docstring(node), *(part and ast.dump(part) for part in parts)]
