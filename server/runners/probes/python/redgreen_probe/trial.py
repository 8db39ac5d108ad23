"""Runs the tests of one trial through pytest's own protocol, and leaves the items ready to run again."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path
from types import MethodType
from typing import TYPE_CHECKING, Any

import pytest

from .failure import Failures, summary
from .journal import Journal
from .link import Progress, failed
from .outcome import Outcome
from .seeds import Seeds
from .selection import Selection, function_of, holders
from .timer import Timer
from .watch import WATCH_SECONDS, Watcher
from .wire import Message, Real

if TYPE_CHECKING:
    from .replay.session import Replay

# The hooks in which pytest itself only prepares its console output and its caches.
SILENCED = ["runtest_logstart", "runtest_logreport", "runtest_logfinish", "exception_interact", "assertrepr_compare"]
# A pass on retry is no pass, so retrying only costs time.
RETRYING = ("rerunfailures", "flaky")
# The limit is on processor time, which a busy machine does not inflate. A test that waits gets this much more.
WAITING = 1.0
# A test's limit comes from a run in which another test may have paid for the fixtures that they share.
SHARED_FIXTURE = 2.0


class Trials:
    def __init__(
        self, session: pytest.Session, selection: Selection, errors: dict[str, Message], progress: Progress
    ) -> None:
        self.session: Any = session
        self.ids = selection.ids
        self.errors = errors
        self.progress = progress
        self.tree = selection.tree
        self.held: dict[str, list[pytest.Item]] = {}
        for item in session.items:
            for holder in dict.fromkeys(holders(selection.id_of(item))):
                self.held.setdefault(holder, []).append(item)
        self.outcome = Outcome(summary)
        self.timer = Timer(self.tree, self._give_up)
        self.journal = Journal(self.tree)
        self.tmp: Any = getattr(session.config, "_tmp_path_factory", None)
        if self.tmp is not None:
            # Pytest empties a folder that it is given, where it would otherwise keep one for every trial.
            self.tmp._given_basetemp = self.tmp._given_basetemp or Path(tempfile.mkdtemp(prefix="pytest-"), "trial")
        self.capture: Any = session.config.pluginmanager.get_plugin("capturemanager")
        if self.capture is not None:
            # Output is captured for a whole trial, not for each phase of each test.
            for phase in ("setup", "call", "teardown"):
                getattr(session.config.hook, f"pytest_runtest_{phase}")._remove_plugin(self.capture)
        # Which conftests apply to a path is settled by now.
        vars(session)["gethookproxy"] = functools.cache(session.gethookproxy)
        silence(session.config)
        self.running = "", 0.0
        for plugin in (self.outcome, self):
            session.config.pluginmanager.register(plugin)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        is_shared = fixturedef.scope != "function"
        if is_shared and not self.timer.error:
            self._allow(SHARED_FIXTURE)
        yield
        if is_shared and not self.timer.error:
            self._allow(0)

    def _allow(self, extra: float) -> None:
        test, limit = self.running[0], self.running[1] + extra
        self.progress.note(test, 1.5 * limit + 2 * WAITING)
        self.timer.start(1.5 * limit + WAITING, limit)

    def parameters(self) -> list[object]:
        return [
            value for item in self.session.items if hasattr(item, "callspec") for value in item.callspec.params.values()
        ]

    def error_of(self, test: str) -> Message | None:
        """Why the test, or something that it holds, was not collected."""
        around = holders(test)
        return next((error for where, error in self.errors.items() if where in around or test in holders(where)), None)

    def run(self, request: Message) -> Message:
        limit = request["timeout_ms"] / 1000 + (WATCH_SECONDS if request["watch"] else 0)
        watcher = Watcher(self.tree, request["watch"]) if request["watch"] else None
        detail = self._detailed() if request.get("detail") else contextlib.nullcontext()
        seed = self._seeded(request.get("seed"))
        with detail, seed, self._captured(), self.journal, watcher or contextlib.nullcontext():
            reply = contextvars.copy_context().run(self._run_tests, request["tests"], limit)
        if self.tmp is not None:
            self.tmp._basetemp = None
        return {**reply, "visits": watcher.visits()} if watcher else reply

    def replay(self, request: Message, replay: Replay) -> Message:
        """Runs all the tests, whatever becomes of each, and then replays the calls that they have made."""
        with self._captured(), self.journal:
            limit = replay.limit_for(request["timeout_ms"] / 1000)
            reply = contextvars.copy_context().run(self._record_tests, request["tests"], limit, replay)
            return {**reply, "replay": replay.finish(self.progress)}

    def _record_tests(self, tests: list[str], limit: float, replay: Replay) -> Message:
        queue: list[tuple[str, pytest.Item]] = []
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

    def _seeded(self, seed: int | None) -> contextlib.AbstractContextManager[None]:
        if seed is None:
            return contextlib.nullcontext()
        config = self.session.config
        seeds = next(plugin for plugin in config.pluginmanager.get_plugins() if isinstance(plugin, Seeds))
        return seeds.replaced(config, seed)

    @contextlib.contextmanager
    def _detailed(self) -> Iterator[None]:
        failures, plugins = Failures(self.tree), self.session.config.pluginmanager
        plugins.register(failures)
        self.outcome.describe = failures.describe
        try:
            yield
        finally:
            self.outcome.describe = summary
            plugins.unregister(failures)

    @contextlib.contextmanager
    def _captured(self) -> Iterator[None]:
        if self.capture is not None:
            self.capture.resume_global_capture()
        yield
        if self.capture is not None:
            self.capture.read_global_capture()

    def _run_tests(self, tests: list[str], limit: float) -> Message:
        queue, missing = self._queue(tests)
        for index in range(len(queue)):
            failure = self._run_queued(queue, index, limit)
            if failure:
                return failure
        return missing or {"outcome": "passed"}

    def _queue(self, tests: list[str]) -> tuple[list[tuple[str, pytest.Item]], Message | None]:
        """The items of the tests up to the first that was not collected, and that one's failure."""
        queue: list[tuple[str, pytest.Item]] = []
        for test in tests:
            items = self.held.get(test) or self.held.get(function_of(test))
            error = self.error_of(test) if self.errors else None
            if error or not items:
                return queue, failed(test, error or {"kind": "NotFound", "message": "there is no such test"})
            queue += ((test, item) for item in items)
        return queue, None

    def _run_queued(self, queue: list[tuple[str, pytest.Item]], index: int, limit: float) -> Message | None:
        test, item = queue[index]
        following = queue[index + 1][1] if index + 1 < len(queue) else None
        # A whole file stands for those of its tests that run at all.
        failure = self._run_item(item, None if following is item else following, limit, "::" not in test)
        return {**failure, "test": test} if failure and "[" in test and test not in self.held else failure

    def _run_item(
        self, item: pytest.Item, following: pytest.Item | None, limit: float, may_skip: bool
    ) -> Message | None:
        test = self.ids[item]
        self.running = test, limit
        self.outcome.begin()
        self._allow(0)
        try:
            with reusable(item):
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            error, status = self.timer.error or self.outcome.error, self.outcome.status
            if not error and (status == "passed" or may_skip) and not self.outcome.retried:
                return None
            reply = failed(test, error or {"kind": "Skipped", "message": "the test did not run to a pass"})
            reply["spent"] = reply["kind"] == "MemoryError"
            try:
                self.session._setupstate.teardown_exact(None)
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


def silence(config: pytest.Config) -> None:
    for name in [*SILENCED, "runtest_protocol"]:
        hook = getattr(config.hook, f"pytest_{name}")
        for impl in hook.get_hookimpls():
            module = getattr(impl.function, "__module__", None) or ""
            if module.startswith("_pytest.") if name in SILENCED else any(word in module for word in RETRYING):
                hook._remove_plugin(impl.plugin)


def no_text(*_arguments: object, **_options: object) -> str:
    return ""


@contextlib.contextmanager
def reusable(item: Any) -> Iterator[None]:
    """Pytest expects an item to run once, and keeps the instance of its class, its marks and its output on it."""
    members = vars(item)
    if isinstance(members.get("_obj"), MethodType) and getattr(item, "cls", None):
        del members["_obj"]
        members.pop("_instance", None)
    # Reading it caches it, so that it is among what is kept.
    _ = item.location
    item.repr_failure = item._repr_failure_py = no_text
    before, stash, markers = dict(members), dict(item.stash._storage), list(item.own_markers)
    names = dict(item.dtest.globs) if hasattr(item, "dtest") else None
    if hasattr(item, "_initrequest"):
        item._initrequest()
    try:
        yield
    finally:
        members.clear()
        members.update(before)
        item.stash._storage, item.own_markers[:] = stash, markers
        item._report_sections.clear()
        item.user_properties.clear()
        if names is not None:
            item.dtest.globs = names
