"""Follows unittest's loader: names what it finds, and has it pass over the files that are not asked for."""

from __future__ import annotations

import contextlib
import inspect
import os
import sys
import unittest
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ..failure import positions_of
from ..selection import Selection
from ..tree import file_of


@dataclass(eq=False)
class Found:
    """A test to run. Cases themselves are equal if they have the same class and method."""

    case: Any
    id: str


def cases_of(suite: object) -> Iterator[Any]:
    if isinstance(suite, unittest.BaseTestSuite):
        for part in suite:
            yield from cases_of(part)
    elif suite is not None:
        yield suite


class Loading:
    def __init__(self, selection: Selection, around_file: Callable[[str], contextlib.AbstractContextManager[None]]):
        self.selection = selection
        self.tree = selection.tree
        # Tests may use the loader themselves.
        self.is_active = True
        # By the identity of each case, which is kept with it: the file that it was loaded from, and why that failed.
        self.files: dict[int, tuple[object, str]] = {}
        self.errors: dict[int, tuple[object, BaseException]] = {}
        loader: Any = unittest.TestLoader
        module: Any = unittest.loader
        find, load, make_failed = loader._find_test_path, loader.loadTestsFromModule, module._make_failed_test

        def find_if_needed(loader: object, path: str, *arguments: object, **options: object) -> Any:
            file = self.tree.spelled(path) if self.is_active else None
            if file and not selection.needs(path):
                return None, False
            with around_file(file) if file and file.endswith(".py") else contextlib.nullcontext():
                found = find(loader, path, *arguments, **options)
            self._note(found[0], os.path.join(path, "__init__.py") if os.path.isdir(path) else path)
            return found

        def load_and_note(loader: object, loaded: object, *arguments: object, **options: object) -> Any:
            suite = load(loader, loaded, *arguments, **options)
            self._note(suite, file_of(loaded))
            return suite

        def make_and_note(name: str, error: BaseException, *arguments: object) -> Any:
            made = make_failed(name, error, *arguments)
            for case in cases_of(made[0]):
                self.errors[id(case)] = case, sys.exc_info()[1] or error
            return made

        loader._find_test_path, loader.loadTestsFromModule = find_if_needed, load_and_note
        module._make_failed_test = make_and_note

    def collect(self, suite: object) -> tuple[list[Found], dict[str, BaseException]]:
        """The suite's tests that are to run, and the errors of the files that were not loaded."""
        cases, errors = [], {}
        for case in cases_of(suite):
            if id(case) not in self.errors:
                cases.append(case)
            elif self.selection.needs(self.tree.absolute(self._file_of(case))):
                errors[self._file_of(case)] = self.errors[id(case)][1]
        chosen = self.selection.choose([self._id_of(case) for case in cases])
        return [Found(case, test) for case, test in zip(cases, chosen) if test], errors

    def line_of(self, found: Found) -> int | None:
        """Where a test is defined, if that is in its own file."""
        with contextlib.suppress(AttributeError, ValueError):
            code = inspect.unwrap(getattr(type(found.case), found.case._testMethodName)).__code__
            if self.tree.relative(code.co_filename) == found.id.partition("::")[0]:
                return int(code.co_firstlineno)
        return None

    def _note(self, suite: object, path: str) -> None:
        file = self.tree.spelled(os.path.abspath(path)) if self.is_active and path.endswith(".py") else None
        if file:
            for case in cases_of(suite):
                self.files.setdefault(id(case), (case, file))

    def _file_of(self, case: object) -> str:
        if id(case) in self.files:
            return self.files[id(case)][1]
        paths = [file_of(sys.modules.get(type(case).__module__))]
        if id(case) in self.errors:
            paths += [frame.f_code.co_filename for frame, _ in positions_of(self.errors[id(case)][1])]
        return next(filter(None, map(self.tree.relative, paths)), self.tree.spelled(self.tree.start) or ".")

    def _id_of(self, case: Any) -> str:
        file, kind = self._file_of(case), type(case)
        # It stands for a module that has skipped itself.
        if kind.__module__ == "unittest.loader":
            return file
        method = getattr(case, "_testMethodName", "runTest")
        if method == "runTest" and kind.__module__ in ("doctest", "unittest.case"):
            return f"{file}::{case.id()}"
        return f"{file}::{kind.__name__}::{method}"
