"""Redirects imports from the user's folder to the tree under test, where the two have different paths.

An editable install names the user's folder. Python imports this file at start-up, in child processes too.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import BuiltinImporter, FrozenImporter, ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WORKSPACE = os.environ.get("REDGREEN_WORKSPACE", "")
ROOT = os.environ.get("REDGREEN_ROOT", "")


def moved(path: str) -> str:
    inside = WORKSPACE and isinstance(path, str) and (path + "/").startswith(WORKSPACE + "/")
    return ROOT + path[len(WORKSPACE) :] if inside and "/site-packages" not in path else path


def path_hook(path: str) -> Any:
    """Catches the folders that reach a search path later on."""
    if moved(path) != path:
        for hook in sys.path_hooks:
            try:
                return hook(moved(path))
            except ImportError:
                continue
    raise ImportError(path)


class MovedFinder:
    """Wraps the finder of an editable install, which maps names to files without any search path."""

    def __init__(self, finder: Any) -> None:
        self.finder = finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self.finder, name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: ModuleSpec | None = self.finder.find_spec(name, path, target)
        if spec is None or not spec.origin or moved(spec.origin) == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, moved(spec.origin))


def is_editable(finder: Any) -> bool:
    standard = finder in (BuiltinImporter, FrozenImporter, PathFinder)
    return not standard and "editable" in getattr(finder, "__module__", "").lower()


def redirect() -> None:
    sys.path[:] = [moved(path) for path in sys.path if path != os.path.dirname(__file__)]
    sys.path_hooks.insert(0, path_hook)
    sys.path_importer_cache.clear()
    sys.meta_path[:] = [MovedFinder(finder) if is_editable(finder) else finder for finder in sys.meta_path]


def import_the_hidden_one() -> None:
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


redirect()
import_the_hidden_one()
