"""Follows the project's code into the Python processes that tests start.

A child appends what it runs to one file as it goes, so nothing is lost when it is killed. It is led to do so by
variables that `os.environ` shows neither in the parent nor in the child.
"""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from .lines import Lines, Recorder, recorder
from .tree import Tree
from .wire import Real, line_of, write_all

VARIABLE = "REDGREEN_CHILD"
START_UP = os.path.join(os.path.dirname(os.path.dirname(__file__)), "child")
# The place of `env` among the arguments of `Popen._execute_child`.
ENV_ARGUMENT = 6
# Stands for a file's being loaded.
NO_LINE = 0
CHUNK = 1 << 20


class Children:
    def __init__(self, tree: Tree, folder: str, records_lines: bool) -> None:
        self.plan = Real.encode([tree.root, tree.workspace, folder, records_lines])
        self.log = os.open(os.path.join(folder, "children"), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        self.offset = 0
        self.loaded: set[str] = set()

    def follow(self, lines: Recorder) -> None:
        for name, value in self._variables(os.environ).items():
            os.putenv(name, value)
        popen: Any = subprocess.Popen
        execute = popen._execute_child

        def execute_followed(process: object, *arguments: Any) -> None:
            given = arguments[ENV_ARGUMENT]
            env = {os.fsdecode(name): value for name, value in (os.environ if given is None else given).items()}
            env.update(self._variables(env))
            execute(process, *arguments[:ENV_ARGUMENT], env, *arguments[ENV_ARGUMENT + 1 :])

        popen._execute_child = execute_followed
        os.register_at_fork(after_in_child=lambda: self.write_lines(lines))

    def write_lines(self, lines: Recorder) -> None:
        """All that a child runs counts for the test, its imports too."""
        lines.load = Written(self.log)
        lines.reset(lines.load)

    def news(self) -> Lines:
        """The lines that children have run since the last call."""
        lines: Lines = {}
        while chunk := self._read_whole_lines():
            for file, number in map(Real.decode, chunk.decode().splitlines()):
                self.loaded.add(file)
                if number != NO_LINE:
                    lines.setdefault(file, set()).add(number)
        return lines

    def _read_whole_lines(self) -> bytes:
        try:
            chunk = Real.pread(self.log, CHUNK, self.offset).rpartition(b"\n")[0]
        except OSError:
            # A test has closed the descriptor.
            return b""
        self.offset += len(chunk) + bool(chunk)
        return chunk

    def _variables(self, env: Mapping[str, Any]) -> dict[str, str]:
        path = [START_UP, os.fsdecode(env["PYTHONPATH"])] if "PYTHONPATH" in env else [START_UP]
        return {VARIABLE: self.plan, "PYTHONPATH": os.pathsep.join(path)}


class WrittenLines(set[int]):
    def __init__(self, log: int, file: str) -> None:
        super().__init__()
        self.log = log
        self.file = file

    def add(self, number: int) -> None:
        if number not in self:
            super().add(number)
            try:
                write_all(self.log, line_of([self.file, number]))
            except OSError:
                # A daemon closes what it has inherited.
                self.log = -1

    def update(self, *numbers: Iterable[int]) -> None:
        for number in set().union(*numbers):
            self.add(number)


class Written(dict[str, set[int]]):
    def __init__(self, log: int) -> None:
        super().__init__()
        self.log = log

    def setdefault(self, file: str, _default: object = None) -> set[int]:
        return super().setdefault(file, WrittenLines(self.log, file))


def begin_in_child() -> None:
    root, workspace, folder, records_lines = Real.decode(os.environ.pop(VARIABLE))
    others = [path for path in os.environ.pop("PYTHONPATH").split(os.pathsep) if path != START_UP]
    if others:
        os.environ["PYTHONPATH"] = os.pathsep.join(others)
    tree = Tree(root, workspace)
    children, lines = Children(tree, folder, records_lines), recorder(tree, records_lines)
    children.follow(lines)
    children.write_lines(lines)

    def note_load(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and (file := tree.relative(getattr(arguments[0], "co_filename", "<none>"))):
            lines.load.setdefault(file, set()).add(NO_LINE)

    sys.addaudithook(note_load)
    lines.resume()


class PythonStarts:
    """Counts the processes that a trial starts and that look like Python."""

    EVENTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn")

    def __init__(self) -> None:
        self.count = 0

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in self.EVENTS:
                self.count += any(sign in repr(arguments[:2]) for sign in ("python", ".py", f"{sys.prefix}/bin/"))

        sys.addaudithook(audit)

    def __enter__(self) -> None:
        self.count = 0

    def __exit__(self, *_error: object) -> None:
        pass
