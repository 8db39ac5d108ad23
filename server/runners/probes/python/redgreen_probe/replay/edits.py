"""The steps that turn the loaded code into a version of it, and back.

Invariant: an edit takes effect whole or raises.
"""

from __future__ import annotations

import abc
import functools
import gc
from collections.abc import Iterable
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, Union

from ..source import KINDS, Place, places, siblings
from ..tree import Tree, file_of

ABSENT = object()


class Unsupported(Exception):
    """A version cannot be put into effect."""


class Definition(NamedTuple):
    """A function as its code in memory names it."""

    file: str
    name: str
    line: int


class Program:
    """The live modules and functions of the tree, and the changes that are made to them at present."""

    def __init__(self, tree: Tree, modules: dict[str, ModuleType], frozen: Iterable[FunctionType]) -> None:
        """`frozen` has the tree's functions that the garbage collector does not list."""
        self.tree = tree
        self.modules = modules
        young = [value for value in gc.get_objects() if type(value) is FunctionType]
        self.functions = [*frozen, *young]
        self._closures: dict[Definition, list[tuple[FunctionType, Place]]] = {}
        self._replaced: list[tuple[object, str, object]] = []

    def module(self, file: str) -> ModuleType:
        if file not in self.modules:
            self.modules = modules_by_file(self.tree)
        if file not in self.modules:
            raise Unsupported
        return self.modules[file]

    def owner(self, file: str, scope: tuple[str, ...]) -> Any:
        return functools.reduce(lambda owner, name: vars(owner)[name], scope, self.module(file))

    def made_from(self, definition: Definition) -> list[tuple[FunctionType, Place]]:
        """The functions of a definition and the closures that they have made, each with its place."""
        if definition not in self._closures:
            codes = [function.__code__ for function in self.functions if self._is_of(function.__code__, definition)]
            place_of = {id(inner): place for code in codes for place, inner in places(code).items()}
            names = {place[-1][0] if place else definition.name for place in place_of.values()}
            named = [function for function in self.functions if function.__code__.co_name in names]
            found = [
                (function, place_of[id(function.__code__)]) for function in named if id(function.__code__) in place_of
            ]
            self._closures[definition] = found
        if not self._closures[definition]:
            raise Unsupported
        return self._closures[definition]

    def _is_of(self, code: CodeType, definition: Definition) -> bool:
        if code.co_name != definition.name or code.co_firstlineno != definition.line:
            return False
        return self.tree.relative(code.co_filename) == definition.file

    def replace(self, owner: object, name: str, value: object) -> None:
        old = getattr(owner, name) if type(owner) is FunctionType else vars(owner).get(name, ABSENT)
        assign(owner, name, value)
        self._replaced.append((owner, name, old))

    def revert(self) -> None:
        while self._replaced:
            assign(*self._replaced.pop())


def modules_by_file(tree: Tree) -> dict[str, ModuleType]:
    return {tree.relative(file_of(module)) or "": module for module in tree.modules().values()}


def assign(owner: object, name: str, value: object) -> None:
    if value is not ABSENT:
        setattr(owner, name, value)
    elif name in vars(owner):
        delattr(owner, name)


class NewCode(NamedTuple):
    definition: Definition
    loaded: dict[Place, CodeType]
    codes: dict[Place, CodeType]

    def apply(self, program: Program) -> None:
        for function, place in program.made_from(self.definition):
            code = self.codes.get(place)
            if code is None or (place and siblings(self.codes, place) != siblings(self.loaded, place)):
                raise Unsupported
            old = function.__code__
            if code.co_freevars != old.co_freevars or (code.co_flags ^ old.co_flags) & KINDS:
                raise Unsupported
            program.replace(function, "__code__", code)


class NewDefaults(NamedTuple):
    definition: Definition
    scope: tuple[str, ...]
    # Evaluates to the positional defaults and those of keywords.
    code: CodeType

    def apply(self, program: Program) -> None:
        for function, place in program.made_from(self.definition):
            if not place:
                members = dict(vars(program.owner(self.definition.file, self.scope))) if self.scope else None
                positional, keywords = eval(self.code, function.__globals__, members)
                program.replace(function, "__defaults__", positional or None)
                program.replace(function, "__kwdefaults__", keywords or None)


class NewNames(NamedTuple):
    """Runs a statement of a module or class for the names that it binds. Without code, it removes the names."""

    file: str
    scope: tuple[str, ...]
    names: frozenset[str]
    code: CodeType | None

    def apply(self, program: Program) -> None:
        owner = program.owner(self.file, self.scope)
        # An enum, a named tuple or a model has made something else of its attributes.
        if self.scope and (type(owner) not in (type, abc.ABCMeta) or issubclass(owner, tuple)):
            raise Unsupported
        members: dict[str, object] = {}
        if self.code is not None:
            members = dict(vars(owner)) if self.scope else {}
            exec(self.code, vars(program.module(self.file)), members)
        for name in self.names:
            program.replace(owner, name, members[name] if self.code else ABSENT)


Edit = Union[NewCode, NewDefaults, NewNames]
