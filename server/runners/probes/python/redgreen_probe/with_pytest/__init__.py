"""The plugin for pytest. Its other modules import pytest, so `prepare` comes first."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from .. import bytecode
from ..tree import Tree
from ..wire import Message

if TYPE_CHECKING:
    from ..hub import Hub
    from ..reporter import Reporter

OLDEST_PYTEST = 7


class Plugin:
    def __init__(self, tree: Tree, request: Message, project: Message, arguments: list[str]) -> None:
        self.tree = tree
        self.request = request
        self.install = project["install"]
        self.arguments = arguments

    def prepare(self, cache: str) -> str | None:
        problem = import_pytest(self.install)
        if problem:
            return problem
        from .cases import order_sets

        bytecode.share_with_pytest(cache, self.tree)
        sys.argv[:] = [os.path.join(sys.modules["pytest"].__path__[0], "__main__.py"), *self.arguments]
        order_sets()
        return None

    def run(self, reporter: Reporter) -> int:
        from .cold import run_cold

        return run_cold(reporter, self.request, self.arguments)

    def serve(self, hub: Hub) -> int:
        from .worker import serve

        return serve(hub, self.request, self.arguments)


def import_pytest(install: str) -> str | None:
    """Says what is wrong, if pytest cannot be used."""
    try:
        import pytest
    except ImportError as error:
        cause = "is not installed" if error.name == "pytest" else f"cannot be imported ({error})"
        return f"pytest {cause} for {sys.executable}; run `{install}`"
    if "_pytest.config" not in sys.modules or not hasattr(pytest, "__path__"):
        return f"{pytest.__file__} hides the real pytest; rename it"
    major = pytest.__version__.partition(".")[0]
    if major.isdigit() and 0 < int(major) < OLDEST_PYTEST:
        return f"pytest {pytest.__version__} is too old, as redgreen needs {OLDEST_PYTEST}.0; run `{install} --upgrade`"
    return None
