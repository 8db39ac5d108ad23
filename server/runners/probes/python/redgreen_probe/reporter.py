"""What a cold run does around each test, and what it says of it, whichever runner has the test."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from .children import Children
from .conditions import Conditions
from .failure import Failures
from .lines import Lines, listed, merge, recorder
from .loaded import Loaded
from .outcome import Outcome
from .selection import Selection
from .tamper import Guard
from .timer import Timer
from .tree import Tree
from .wire import Channel, Message, Real


class Reporter:
    def __init__(self, channel: Channel, request: Message, tree: Tree, names: set[str]) -> None:
        self.send = channel.send
        self.tree = tree
        self.project = tree.spelled(tree.start) or "."
        self.limit = request["timeout_ms"] / 1000
        self.selection = Selection(tree, request["tests"], request["skip"])
        self.failures = Failures(tree)
        self.outcome = Outcome(self.failures.describe)
        self.recorder = recorder(tree, request["coverage"])
        self.timer = Timer(tree, self._give_up)
        self.loaded = Loaded(tree, names)
        self.guard = Guard(tree)
        self.conditions = Conditions(request["conditions"])
        self.children = Children(tree, channel.folder, request["coverage"])
        # The project's own coverage tool has its own way into child processes.
        if not request["all_checks"]:
            self.children.follow(self.recorder)
        self.leftovers = None
        if request["notes_leftovers"]:
            from .leftovers import Leftovers

            self.leftovers = Leftovers(tree)
        self.own: Lines = {}
        self.running: tuple[Message, float, Callable[[], Iterable[Lines]]] | None = None

    def begin(self, test: str, line: int | None, shared: Callable[[], Iterable[Lines]]) -> None:
        """`shared` gives the lines of the set-up that the test shares with others, which count for each of them."""
        self.send("start", id=test)
        self.running = {"id": test, "line": line}, Real.clock(), shared
        self.outcome.begin()
        self.own = {}
        self.recorder.reset(self.own)
        self.conditions.begin()
        if self.leftovers:
            self.leftovers.begin()
        self.timer.start(self.limit)

    def end(self, abort: BaseException | None = None) -> None:
        """`abort` is what the test has ended the whole run with."""
        self.timer.stop()
        if self.leftovers:
            self.send("leftovers", names=self.leftovers.changed())
        if abort:
            self._report_abort(self.failures.describe(abort))
        else:
            self._report_test(self.timer.error or self.outcome.error)

    def fail(self, holder: str, error: Message) -> None:
        """An error of a file, a folder or the project."""
        self.send("result", id=holder, status="failed", error=error)

    def report_loading(self) -> None:
        merge(self.recorder.load, self.children.news())
        self.loaded.paths.update(map(self.tree.absolute, self.children.loaded))
        self.send("loaded", **self.loaded.news())
        self.send("load_coverage", coverage=listed(self.recorder.load))

    def report_tampering(self) -> None:
        for text in self.guard.findings():
            self.send("tampered", text=text)

    def _report_test(self, error: Message | None) -> str:
        assert self.running is not None
        test, since, shared = self.running
        lines: Lines = {}
        for part in [self.own.copy(), self.children.news(), *shared()]:
            merge(lines, part)
        self.send(
            "result",
            **test,
            status="failed" if error else self.outcome.status,
            seconds=Real.clock() - since,
            error=error,
            skip_reason=self.outcome.skip_reason,
            retried=self.outcome.retried,
            coverage=listed(lines),
        )
        if self.outcome.never_awaited:
            self.send("aside", status="passed")
        return str(test["id"])

    def _report_abort(self, error: Message) -> None:
        """Leaving the test open makes redgreen resume with the next one."""
        self.send("start", id=self._report_test(error))

    def _give_up(self, error: Message) -> None:
        self._report_abort(error)
        self.report_loading()
        Real.exit(1)
