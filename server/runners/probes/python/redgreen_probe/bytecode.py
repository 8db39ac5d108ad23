"""Keeps bytecode in redgreen's cache, and still uses what the standard library and installed packages bring.

With a cache prefix Python looks nowhere else, which would make every first start compile all that it imports.
Python checks whatever it is given against the source, so a stale file costs time and nothing else.
"""

from __future__ import annotations

import _imp
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from .tree import Tree


def stable(path: str, tree: Tree) -> str:
    """A tree that lies elsewhere has a new path in every run, so its bytecode is filed under the workspace's."""
    moved = f"{sys.pycache_prefix}{tree.root}"
    return f"{sys.pycache_prefix}{tree.workspace}{path[len(moved) :]}" if path.startswith(moved) else path


def share_with_imports(tree: Tree) -> None:
    prefix = f"{sys.pycache_prefix}/"
    read, write = SourceFileLoader.get_data, SourceFileLoader.set_data

    def get_data(loader: SourceFileLoader, path: str) -> bytes:
        if not (isinstance(path, str) and path.startswith(prefix)):
            return read(loader, path)
        try:
            return read(loader, stable(path, tree))
        except OSError:
            folder, _, name = path[len(prefix) - 1 :].rpartition("/")
            return read(loader, f"{folder}/__pycache__/{name}")

    def set_data(loader: SourceFileLoader, path: str, data: bytes, **options: Any) -> None:
        write(loader, stable(str(path), tree), data, **options)

    loader: Any = SourceFileLoader
    loader.get_data, loader.set_data = get_data, set_data


def share_with_pytest(tree: Tree) -> None:
    """Pytest files the test modules that it has rewritten by itself."""
    if tree.root == tree.workspace:
        return
    rewrite: Any = sys.modules["_pytest.assertion.rewrite"]
    cache_dir, read = rewrite.get_cache_dir, rewrite._read_pyc

    def read_pyc(source: Path, *arguments: Any) -> CodeType | None:
        code: CodeType | None = read(source, *arguments)
        if code is not None:
            vars(_imp)["_fix_co_filename"](code, str(source))
        return code

    rewrite.get_cache_dir = lambda file: Path(stable(str(cache_dir(file)), tree))
    rewrite._read_pyc = read_pyc
