"""Takes back what a trial does to the files of the tree, so that the next one does not find it."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from typing import Any

from .tree import Tree

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
# The audit events that change files, each with the places of its paths among its arguments.
CHANGES = {
    "open": (0,),
    "os.mkdir": (0,),
    "os.remove": (0,),
    "os.rename": (0, 1),
    "os.symlink": (1,),
    "os.link": (1,),
    "shutil.rmtree": (0,),
    "sqlite3.connect": (0,),
}


class Journal:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        # Each file's content and modification time, or None if there was nothing at that path.
        self.before: dict[str, tuple[bytes, int] | None] = {}
        self.active = False

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in CHANGES and self.active and (event != "open" or arguments[2] & WRITING):
                for place in CHANGES[event]:
                    # Whatever goes wrong here, among a test's fakes, must not fail the test.
                    with contextlib.suppress(Exception):
                        path = os.path.abspath(arguments[place])
                        self._keep(path)
                        if event == "shutil.rmtree" and tree.spelled(path):
                            for folder, _, names in os.walk(path):
                                for name in names:
                                    self._keep(os.path.join(folder, name))

        sys.addaudithook(audit)

    def __enter__(self) -> None:
        self.active = True

    def __exit__(self, *_error: object) -> None:
        self.undo()

    def undo(self) -> None:
        self.active = False
        while self.before:
            path, old = self.before.popitem()
            with contextlib.suppress(OSError):
                if old is not None:
                    os.makedirs(os.path.dirname(path), exist_ok=True)
                    with open(path, "wb") as file:
                        file.write(old[0])
                    os.utime(path, ns=(old[1], old[1]))
                elif os.path.isdir(path) and not os.path.islink(path):
                    shutil.rmtree(path)
                else:
                    os.remove(path)

    def _keep(self, path: str) -> None:
        if path in self.before or not self.tree.spelled(path):
            return
        if not os.path.lexists(path):
            self.before[path] = None
        elif os.path.isfile(path):
            with open(path, "rb") as file:
                self.before[path] = file.read(), os.fstat(file.fileno()).st_mtime_ns
