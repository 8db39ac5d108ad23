"""Names tests, and narrows a run to the ids asked for.

Invariant: no id reaches a runner's argument parser.
"""

from __future__ import annotations

import os
from collections.abc import Iterable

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
        self.narrow(tests)

    def narrow(self, tests: list[str] | None) -> None:
        self.tests = tests
        self.files = {test.partition("::")[0] for test in tests or ()}
        self.folders = {folder for file in self.files for folder in holders(file)}

    def needs(self, path: str) -> bool:
        name = self.tree.spelled(path)
        if name is None:
            return True
        if name in self.skip:
            return False
        # In pytest 7 a package is collected through its `__init__.py`.
        folder = os.path.dirname(name) or "." if name.endswith("__init__.py") else name
        return self.tests is None or folder in self.folders or not self.files.isdisjoint(holders(name))

    def choose(self, tests: list[str]) -> list[str | None]:
        """For each of the collected `tests` its id, which no other has; None if it is not to run."""
        seen: dict[str, int] = {}
        ids = []
        for test in tests:
            seen[test] = seen.get(test, 0) + 1
            ids.append(test if seen[test] == 1 else f"{test}[#{seen[test]}]")
        # An id whose parameters differ from run to run stands for its function.
        wanted = {test if test in seen or "[#" in test else function_of(test) for test in self.tests or ()}

        def is_wanted(test: str) -> bool:
            return test not in self.skip and (self.tests is None or not wanted.isdisjoint(holders(test)))

        return [test if is_wanted(test) else None for test in ids]
