"""What is settled about a replay before the tests run."""

from __future__ import annotations

from collections.abc import Iterable
from types import FunctionType

from ..tree import Tree
from ..wire import Message
from .edits import Edit, Unsupported, modules_by_file
from .files import Files, Target, find_target
from .versions import Compiler


class Plan:
    def __init__(self, tree: Tree, request: Message, frozen: Iterable[FunctionType]) -> None:
        self.tree = tree
        self.options: Message = request["replay"]
        self.frozen = list(frozen)
        self.modules = modules_by_file(tree)
        self.statuses = ["unsupported"] * len(self.options["versions"])
        # The versions that have compiled, by their numbers.
        self.edits: dict[int, list[Edit]] = {}
        self.target: Target | None = None
        files = Files(tree, request)
        try:
            self.target = find_target(files.get(self.options["file"]), self.options["name"], self.options["line"])
        except (OSError, SyntaxError, ValueError):
            return
        self.changed_files = {change["file"] for changes in self.options["versions"] for change in changes}
        self.changed_files.update(files.changes)
        if self.target is not None:
            self._compile(Compiler(files, self.target, self.modules))

    def _compile(self, compiler: Compiler) -> None:
        for number, changes in enumerate(self.options["versions"]):
            try:
                self.edits[number] = compiler.compile(changes)
                self.statuses[number] = "ok"
            except (SyntaxError, ValueError):
                self.statuses[number] = "invalid"
            except (Unsupported, OSError, RecursionError):
                self.statuses[number] = "unsupported"
