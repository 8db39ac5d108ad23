"""Notes which files of the tree a run loads or reads, and which other copies of its packages it loads instead."""

from __future__ import annotations

import os
import sys
from typing import Any

from .tree import Tree, file_of
from .wire import Message


class Loaded:
    def __init__(self, tree: Tree, names: set[str]) -> None:
        """`names` are the top-level modules and packages that the tree has."""
        self.tree = tree
        self.names = names
        self.paths: set[str] = set()
        self.reported: set[str] = set()
        paths, getcwd, fspath, write_only = self.paths, os.getcwd, os.fspath, os.O_WRONLY

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "open" or event == "exec":
                try:
                    if event == "exec":
                        paths.add(arguments[0].co_filename)
                    elif not arguments[2] & write_only:
                        path = fspath(arguments[0])
                        paths.add(path if path.startswith("/") else f"{getcwd()}/{path}")
                except (AttributeError, TypeError, OSError):
                    # A descriptor, a path in bytes or a deleted folder. Raising here would fail the test.
                    pass

        sys.addaudithook(audit)

    def news(self) -> Message:
        """What has not been reported yet."""
        modules = {name: file_of(module) for name, module in list(sys.modules.items())}
        files = {self.tree.relative(path) for path in [*self.paths, *modules.values()]} - self.reported
        standard = os.path.dirname(os.__file__) + "/"
        foreign = {
            path
            for name, path in modules.items()
            if name.partition(".")[0] in self.names and path.startswith("/") and name != "__main__"
            if not self.tree.relative(path) and ("-packages/" in path or not path.startswith(standard))
            if name != "sitecustomize"
        }
        own = (file for file in files if file and ".pytest_cache/" not in file)
        found = {file for file in own if os.path.isfile(self.tree.absolute(file))}
        foreign -= self.reported
        self.reported |= found | foreign
        return {"files": sorted(found), "foreign": sorted(foreign)}
