"""Keeps bytecode in redgreen's cache, and still uses what the standard library and installed packages bring.

Only imports are led there. `sys.pycache_prefix` would also move what a test compiles, and hide the packages' own.
Python checks whatever it is given against the source, so a stale file costs time and nothing else.
"""

from __future__ import annotations

import _imp
import contextlib
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from .tree import Tree


def kept_folder(cache: str, folder: str, tree: Tree) -> str:
    """Where the bytecode of a folder's sources is kept.

    A tree that lies elsewhere has a new path in every run, so its bytecode is filed under the workspace's.
    """
    if f"{folder}/".startswith(f"{tree.root}/"):
        folder = tree.workspace + folder[len(tree.root) :]
    return f"{cache}/{folder.lstrip('/')}"


def share_with_imports(cache: str, tree: Tree) -> None:
    read, write = SourceFileLoader.get_data, SourceFileLoader.set_data

    def kept(path: str) -> str | None:
        folder, separator, name = str(path).rpartition("/__pycache__/")
        return f"{kept_folder(cache, folder, tree)}/{name}" if separator else None

    def get_data(loader: SourceFileLoader, path: str) -> bytes:
        place = kept(path)
        if place:
            with contextlib.suppress(OSError):
                return read(loader, place)
        return read(loader, path)

    def set_data(loader: SourceFileLoader, path: str, data: bytes, **options: Any) -> None:
        write(loader, kept(path) or path, data, **options)

    loader: Any = SourceFileLoader
    loader.get_data, loader.set_data = get_data, set_data


def share_with_pytest(cache: str, tree: Tree) -> None:
    """Pytest files the test modules that it has rewritten by itself."""
    rewrite: Any = sys.modules["_pytest.assertion.rewrite"]
    read = rewrite._read_pyc

    def read_pyc(source: Path, *arguments: Any) -> CodeType | None:
        code: CodeType | None = read(source, *arguments)
        if code is not None:
            vars(_imp)["_fix_co_filename"](code, str(source))
        return code

    rewrite.get_cache_dir = lambda file: Path(kept_folder(cache, str(file.parent), tree))
    rewrite._read_pyc = read_pyc
