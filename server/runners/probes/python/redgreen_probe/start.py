"""Imports the project's pytest and runs it with the plugins that the request calls for."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys

from . import bytecode
from .clock import Clock
from .tree import Tree
from .wire import Channel, Message, Real

OLDEST_PYTEST = 7


def run(folder: str, request: Message, cache: str, arguments: list[str]) -> None:
    tree = Tree(request["root"], request["workspace"])
    bytecode.share_with_imports(cache, tree)
    with open(os.path.join(folder, "python.json"), encoding="utf-8") as file:
        project: Message = Real.decode(file.read())
    channel = Channel(folder)
    Clock.open(folder)
    problem = import_pytest(project["install"])
    if problem:
        channel.send("problem", text=problem)
        sys.exit(problem)
    bytecode.share_with_pytest(cache, tree)
    sys.argv[:] = [os.path.join(sys.modules["pytest"].__path__[0], "__main__.py"), *arguments]

    if request["mode"] == "worker":
        from .hub import serve

        code = serve(folder, request, tree, arguments)
    else:
        from .cold import run_cold

        code = run_cold(channel, request, tree, set(project["names"]), arguments)
    # A thread that a test left running would keep the interpreter from ending, and tearing it down takes time.
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    Real.exit(code)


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
