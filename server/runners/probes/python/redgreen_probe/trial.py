"""Runs the tests of one trial, within their limits. A runner's plugin says how one test is run."""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Iterator
from types import CodeType
from typing import TYPE_CHECKING, Generic, TypeVar

from .conditions import seed_generators
from .failure import Failures, summary
from .journal import Journal
from .link import Progress, failed
from .outcome import Outcome
from .selection import function_of, holders
from .timer import Timer
from .tree import Tree
from .watch import WATCH_SECONDS, Watcher
from .wire import Message, Real

if TYPE_CHECKING:
    from .replay.session import Replay

# The limit is on processor time, which a busy machine does not inflate. A test that waits gets this much more.
WAITING = 1.0
# A test's limit comes from a run in which another test may have paid for the set-up that they share.
SHARED_SET_UP = 2.0

# A test, as its runner holds it. It is hashed by its identity.
Case = TypeVar("Case")


class Trials(Generic[Case]):
    def __init__(self, tree: Tree, ids: dict[Case, str], errors: dict[str, Message], progress: Progress) -> None:
        self.tree = tree
        self.ids = ids
        self.errors = errors
        self.progress = progress
        self.held: dict[str, list[Case]] = {}
        for item, test in ids.items():
            for holder in dict.fromkeys(holders(test)):
                self.held.setdefault(holder, []).append(item)
        self.outcome = Outcome(summary)
        self.timer = Timer(tree, self._give_up)
        self.journal = Journal(tree)
        self.running = "", 0.0
        # The project's code that `prepare` has run.
        self.settled: set[CodeType] = set()
        # What the plugin adds to the trial's reply, such as that the process is `spent`.
        self.notes: Message = {}

    def run_case(self, item: Case, following: Case | None) -> None:
        """Runs a test into `outcome`, and tears down what the one that follows does not need."""
        raise NotImplementedError

    def tear_down(self) -> None:
        """The tests that were to follow will not run."""
        raise NotImplementedError

    def around_trial(self) -> contextlib.AbstractContextManager[object]:
        raise NotImplementedError

    def held_values(self) -> list[object]:
        """What the runner keeps for the tests, and a trial could change."""
        return []

    def prepare(self, tests: list[str], limit: float) -> None:
        """Sets up, for all later trials, what these tests share with others. A reply names them as `unprepared`."""

    def finish(self) -> None:
        """Tears that down."""

    @contextlib.contextmanager
    def seeded(self, seed: int) -> Iterator[None]:
        seed_generators(seed)
        yield

    @contextlib.contextmanager
    def detailed(self) -> Iterator[Failures]:
        failures = Failures(self.tree)
        self.outcome.describe = failures.describe
        try:
            yield failures
        finally:
            self.outcome.describe = summary

    def allow(self, extra: float) -> None:
        """Starts the running test's limit anew."""
        if not self.timer.error:
            test, limit = self.running[0], self.running[1] + extra
            self.progress.note(test, 1.5 * limit + 2 * WAITING)
            self.timer.start(1.5 * limit + WAITING, limit)

    def error_of(self, test: str) -> Message | None:
        """Why the test, or something that it holds, was not collected."""
        around = holders(test)
        return next((error for where, error in self.errors.items() if where in around or test in holders(where)), None)

    def run(self, request: Message) -> Message:
        limit = request["timeout_ms"] / 1000 + (WATCH_SECONDS if request["watch"] else 0)
        watcher = Watcher(self.tree, request["watch"], request.get("visit_counts")) if request["watch"] else None
        detail = self.detailed() if request.get("detail") else contextlib.nullcontext()
        seed = contextlib.nullcontext() if request.get("seed") is None else self.seeded(request["seed"])
        self.notes = {}
        with detail, seed, self.around_trial(), self.journal, watcher or contextlib.nullcontext():
            reply = contextvars.copy_context().run(self._run_tests, request["tests"], limit)
        reply.update(self.notes)
        return {**reply, **watcher.findings()} if watcher else reply

    def replay(self, request: Message, replay: Replay) -> Message:
        """Runs all the tests, whatever becomes of each, and then replays the calls that they have made."""
        with self.around_trial(), self.journal:
            limit = replay.limit_for(request["timeout_ms"] / 1000)
            reply = contextvars.copy_context().run(self._record_tests, request["tests"], limit, replay)
            return {**reply, "replay": replay.finish(self.progress)}

    def _record_tests(self, tests: list[str], limit: float, replay: Replay) -> Message:
        queue: list[tuple[str, Case]] = []
        failures: list[Message] = []
        for test in tests:
            items, missing = self._queue([test])
            queue += items
            if missing:
                failures.append(missing)
        for index, (_, item) in enumerate(queue):
            with replay.recording(self.ids[item]):
                failure = self._run_queued(queue, index, limit)
            if failure:
                failures.append(failure)
                if failure["kind"] == "Timeout":
                    replay.overdue.add(self.ids[item])
        return failures[0] if failures else {"outcome": "passed"}

    def _run_tests(self, tests: list[str], limit: float) -> Message:
        queue, missing = self._queue(tests)
        for index in range(len(queue)):
            failure = self._run_queued(queue, index, limit)
            if failure:
                return failure
        return missing or {"outcome": "passed"}

    def _queue(self, tests: list[str]) -> tuple[list[tuple[str, Case]], Message | None]:
        """The items of the tests up to the first that was not collected, and that one's failure."""
        queue: list[tuple[str, Case]] = []
        for test in tests:
            items = self.held.get(test) or self.held.get(function_of(test))
            error = self.error_of(test) if self.errors else None
            if error or not items:
                return queue, failed(test, error or {"kind": "NotFound", "message": "there is no such test"})
            queue += ((test, item) for item in items)
        return queue, None

    def _run_queued(self, queue: list[tuple[str, Case]], index: int, limit: float) -> Message | None:
        test, item = queue[index]
        following = queue[index + 1][1] if index + 1 < len(queue) else None
        # A whole file stands for those of its tests that run at all.
        failure = self._run_item(item, None if following is item else following, limit, "::" not in test)
        return {**failure, "test": test} if failure and "[" in test and test not in self.held else failure

    def _run_item(self, item: Case, following: Case | None, limit: float, may_skip: bool) -> Message | None:
        test = self.ids[item]
        self.running = test, limit
        self.outcome.begin()
        self.timer.error = None
        self.allow(0)
        try:
            self.run_case(item, following)
            error, status = self.timer.error or self.outcome.error, self.outcome.status
            if not error and (status == "passed" or may_skip) and not self.outcome.retried:
                return None
            reply = failed(test, error or {"kind": "Skipped", "message": "the test did not run to a pass"})
            reply["spent"] = reply["kind"] == "MemoryError"
            try:
                self.tear_down()
            except BaseException:
                reply["spent"] = True
            return reply
        except BaseException as abort:
            return {**failed(test, self.timer.error or summary(abort)), "spent": True}
        finally:
            self.timer.stop()

    def _give_up(self, _error: Message) -> None:
        self.journal.undo()
        # To the hub, an overdue process that ends has timed out.
        self.progress.note(self.progress.test(), 0)
        Real.exit(1)
