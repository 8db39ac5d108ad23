"""Puts a changed function's code into every live function object that was made from it, and takes it out again.

Invariant: a change is either swapped in whole or refused with `Needs`. It is never tried in part.
"""

from __future__ import annotations

import ast
import contextlib
import gc
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType

from .source import KINDS, Place, Source, Unit, compiles, keep_free, places, siblings
from .tree import Tree, file_of
from .wire import Message


class Invalid(Exception):
    """The change does not compile."""


class Needs(Exception):
    """The change needs `reload`; `disk` if nothing has imported its file; or `fresh` if a kept fixture has run it."""


class Live:
    """The live functions of one unit, each with its place."""

    def __init__(self, unit: Unit, functions: list[FunctionType]) -> None:
        self.unit = unit
        self.rewritten = any("@pytest_ar" in function.__globals__ for function in functions)
        self.original = self._compile(unit.text(1 + unit.last, unit.last, []))
        self.functions: list[tuple[FunctionType, Place]] = []
        for function in functions:
            code = function.__code__
            if unit.first <= code.co_firstlineno <= unit.last:
                key = code.co_name, code.co_firstlineno
                found = [place for place, it in self.original.items() if (it.co_name, it.co_firstlineno) == key]
                # Lambdas on one line differ only in their code.
                exact = found if len(found) == 1 else [place for place in found if self.original[place] == code]
                if found and len(exact) != 1:
                    raise Needs("reload")
                self.functions += ((function, place) for place in exact)
        # A decorator may have compiled the function anew, or kept only its source.
        if not any(place == () for _, place in self.functions):
            raise Needs("reload")

    def replacements(self, text: str) -> list[tuple[FunctionType, CodeType]]:
        codes = self._compile(text)
        lost: dict[str, set[str]] = {}
        for function, place in self.functions:
            if place not in codes or (place and siblings(codes, place) != siblings(self.original, place)):
                raise Needs("reload")
            if names := set(function.__code__.co_freevars) - set(codes[place].co_freevars):
                lost.setdefault(codes[place].co_name, set()).update(names)
        if lost:
            codes = self._compile(text, lost)
        pairs = [(function, codes[place]) for function, place in self.functions]
        for function, code in pairs:
            old = function.__code__
            if code.co_freevars != old.co_freevars or (code.co_flags ^ old.co_flags) & KINDS:
                raise Needs("reload")
        return pairs

    def _compile(self, text: str, keep: dict[str, set[str]] | None = None) -> dict[Place, CodeType]:
        module: str | ast.Module = text
        if keep or (self.rewritten and "assert" in text):
            module = self.unit.parse(text)
            keep_free(module, keep or {})
            if self.rewritten:
                sys.modules["_pytest.assertion.rewrite"].rewrite_asserts(module, text.encode())
        code = self.unit.compile(module)
        if code is None:
            raise Needs("reload")
        return places(code)


class Swapper:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.sources: dict[str, Source] = {}
        self.scan()

    def scan(self) -> None:
        self.lives: dict[Unit, Live] = {}
        files = (self.tree.relative(file_of(module)) for module in self.tree.modules().values())
        self.by_file: dict[str, list[FunctionType]] = {file: [] for file in files if file}
        # What is frozen is not listed.
        gc.unfreeze()
        for value in gc.get_objects():
            if type(value) is FunctionType and (file := self.tree.relative(value.__code__.co_filename)):
                self.by_file.setdefault(file, []).append(value)
        gc.freeze()

    def functions(self) -> list[FunctionType]:
        return [function for functions in self.by_file.values() for function in functions]

    @contextlib.contextmanager
    def swapped(self, changes: list[Message], settled: set[CodeType]) -> Iterator[None]:
        """`settled` is the code whose results the process keeps from trial to trial."""
        loaded = [change["file"] in self.by_file for change in changes]
        if not all(loaded):
            only_python = all(change["file"].endswith(".py") for change in changes)
            raise Needs("disk" if only_python and not any(loaded) else "reload")
        pairs = [pair for change in changes for pair in self._replacements(change)]
        originals = [(function, function.__code__) for function, _ in pairs]
        if any(code in settled for _, code in originals):
            raise Needs("fresh")
        try:
            for function, code in pairs:
                function.__code__ = code
            yield
        finally:
            for function, code in originals:
                function.__code__ = code

    def _replacements(self, change: Message) -> list[tuple[FunctionType, CodeType]]:
        file = change["file"]
        try:
            source = self.sources.get(file) or self.sources.setdefault(file, Source(self.tree.absolute(file)))
            first, last, new = source.narrowed(change)
            if first > last and not new:
                return []
            unit = source.unit_around(first, last)
            if unit is None:
                raise Needs("reload")
            live = self.lives.get(unit) or self.lives.setdefault(unit, Live(unit, self.by_file[file]))
        except (OSError, SyntaxError, ValueError):
            raise Needs("reload") from None
        text, in_body = unit.text(first, last, new), unit.is_in_body(first, new)
        try:
            if not in_body and not unit.differs_in_body_alone(unit.parse(text)):
                raise Needs("reload")
            return live.replacements(text)
        except (SyntaxError, ValueError):
            raise (Needs("reload") if not in_body and compiles(source.content(change)) else Invalid()) from None
