"""The plugin for unittest, and for the runners that are built on it, such as Django's.

The project's own command runs as it is, with its settings, labels, tags and test database, up to the moment at which it
runs a suite. The probe then runs that suite's tests itself.
"""

from __future__ import annotations

import os
import runpy
import sys
from typing import TYPE_CHECKING

from ..tree import Tree
from ..wire import Message
from . import django

if TYPE_CHECKING:
    from ..hub import Hub
    from ..reporter import Reporter


class Plugin:
    def __init__(self, tree: Tree, request: Message, project: Message, arguments: list[str]) -> None:
        self.project = project
        self.seed = request["seed"]
        self.arguments = arguments

    def prepare(self, _cache: str) -> str | None:
        return django.prepare(self.seed, self.project["install"]) if self.project["is_django"] else None

    def run(self, reporter: Reporter) -> int:
        from .cold import ColdRun

        script = reporter.tree.relative(self.arguments[0])
        return ColdRun(reporter, self.project["command"], script).run(self._run_command)

    def serve(self, hub: Hub) -> int:
        from .worker import serve

        return serve(hub, self._run_command)

    def _run_command(self) -> None:
        """As Python would with these arguments."""
        if self.arguments[0] == "-m":
            sys.argv[:] = self.arguments[1:]
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            sys.argv[:] = self.arguments
            runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")
