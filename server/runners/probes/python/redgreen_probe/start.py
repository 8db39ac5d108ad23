"""Runs the project's tests, or serves trials, with the plugin for its runner."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import os
import sys
from typing import TYPE_CHECKING, Protocol

from . import bytecode
from .clock import Clock
from .tree import Tree
from .wire import Channel, Message, Real

if TYPE_CHECKING:
    from .hub import Hub
    from .reporter import Reporter


class Plugin(Protocol):
    """What the core needs of a runner. It is made from the tree, the request, the project and the arguments."""

    def prepare(self, cache: str) -> str | None:
        """Imports the runner, and nothing of the project. Says what is wrong, if it cannot be used."""

    def run(self, reporter: Reporter) -> int:
        """Makes a cold run, and returns its exit code."""

    def serve(self, hub: Hub) -> int:
        """Starts the hub before the project is imported, and has each of its forks collect the tests."""


def run(folder: str, request: Message, cache: str, arguments: list[str]) -> None:
    tree = Tree(request["root"], request["workspace"])
    bytecode.share_with_imports(cache, tree)
    with open(os.path.join(folder, "python.json"), encoding="utf-8") as file:
        project: Message = Real.decode(file.read())
    channel = Channel(folder)
    Clock.open(folder)
    module = importlib.import_module(f".with_{project['plugin']}", __package__)
    plugin: Plugin = module.Plugin(tree, request, project, arguments)
    problem = plugin.prepare(cache)
    if problem:
        channel.send("problem", text=problem)
        sys.exit(problem)

    if request["mode"] == "worker":
        from .hub import Hub

        code = plugin.serve(Hub(folder, request, tree))
    else:
        from .reporter import Reporter

        channel.send("hello")
        channel.send("version", name="Python", version=sys.version.split()[0])
        reporter = Reporter(channel, request, tree, set(project["names"]))
        code = plugin.run(reporter)
        reporter.report_loading()
        channel.send("end")
    # A thread that a test left running would keep the interpreter from ending, and tearing it down takes time.
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    Real.exit(code)
