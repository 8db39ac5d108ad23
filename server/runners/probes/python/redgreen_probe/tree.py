"""Tells the files of the tree under test from all others, and names them as redgreen does."""

from __future__ import annotations

import os
import sys
from types import ModuleType

from .wire import Real

MAX_LINKS = 40


class Tree:
    def __init__(self, root: str, workspace: str) -> None:
        self.root = root
        self.workspace = workspace
        self.start = os.getcwd()
        self._inside = root.rstrip("/") + "/"
        prefixes = {prefix + "/" for prefix in (sys.prefix, sys.base_prefix)}
        self._environments = tuple(prefix for prefix in prefixes if not self._inside.startswith(prefix))
        self._names: dict[str, str | None] = {}

    def relative(self, path: str) -> str | None:
        """The name of the file that `path` leads to; None outside the tree and in installed packages."""
        try:
            return self._names[path]
        except KeyError:
            near = not path.startswith(("<", *self._environments)) and (path[:1] != "/" or self._inside in path)
            name = self._names[path] = self.spelled(self._resolve(path)) if near else None
            return name

    def spelled(self, path: str) -> str | None:
        """The name of an absolute path, with its links left as they are."""
        if not (path + "/").startswith(self._inside) or path.startswith(self._environments):
            return None
        name = path[len(self._inside) :]
        return None if "site-packages/" in name or "node_modules/" in name else name or "."

    def absolute(self, name: str) -> str:
        return self.root if name == "." else self._inside + name

    def modules(self) -> dict[str, ModuleType]:
        """The modules imported from the tree."""
        return {name: module for name, module in list(sys.modules.items()) if self.relative(file_of(module))}

    def _resolve(self, path: str) -> str:
        # This runs in the middle of tests, which may have replaced what `os.path.realpath` calls.
        pending = (path if path[:1] == "/" else f"{self.start}/{path}").split("/")[::-1]
        resolved, links = "", 0
        while pending:
            part = pending.pop()
            if part == "..":
                resolved = resolved.rpartition("/")[0]
            elif part not in ("", "."):
                try:
                    target = Real.readlink(f"{resolved}/{part}") if links < MAX_LINKS else ""
                except (OSError, ValueError):
                    target = ""
                links += bool(target)
                pending += target.split("/")[::-1]
                resolved = f"{resolved}/{part}" if not target else "" if target[0] == "/" else resolved
        return resolved


def namespace_of(module: object) -> dict[str, object]:
    """A module's globals, without waking one that loads lazily."""
    return object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}


def file_of(module: object) -> str:
    file = namespace_of(module).get("__file__")
    return file if isinstance(file, str) else "<none>"
