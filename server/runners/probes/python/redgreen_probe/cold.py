"""A cold run: reports every test and every collection error as it happens."""

from __future__ import annotations

import sys
from collections.abc import Generator
from typing import Any

import pytest

from .cases import order_sets
from .conditions import Conditions
from .failure import Failures, text_of
from .lines import Lines, listed, merge, recorder
from .loaded import Loaded
from .options import Options
from .outcome import Outcome, skip_reason_of
from .seeds import Seeds
from .selection import Selection
from .tally import tally
from .tamper import Guard
from .timer import Timer
from .tree import Tree
from .wire import Channel, Message, Real, bounded

Wrapper = Generator[None, Any, None]


def run_cold(channel: Channel, request: Message, tree: Tree, names: set[str], arguments: list[str]) -> int:
    channel.send("hello")
    channel.send("version", name="Python", version=sys.version.split()[0])
    channel.send("version", name="pytest", version=pytest.__version__)
    # Before the reporter notes what pytest is made of.
    order_sets()
    reporter = Reporter(channel, request, tree, names)
    plugins = [Options(request["all_checks"], request["writes_snapshots"]), Seeds(request["seed"])]
    plugins += [reporter.selection, reporter.failures, reporter.outcome, reporter]
    if request["coverage"]:
        plugins.append(reporter.coverage)
    code = int(pytest.main(arguments, plugins))
    reporter.report_loading()
    channel.send("end")
    # Whether no test at all is an error is for redgreen to say.
    return 0 if code == pytest.ExitCode.NO_TESTS_COLLECTED else code


def line_of(item: pytest.Item) -> int | None:
    """Where a test is defined, if that is in its own file. Pytest keeps `location`, and works `reportinfo` out anew."""
    file, line, _ = item.location
    is_own = file == item.nodeid.partition("::")[0] or str(item.reportinfo()[0]) == str(item.path)
    return line + 1 if is_own and line is not None and line >= 0 else None


class Coverage:
    """Credits lines to tests. A fixture that several tests share counts for each of them."""

    def __init__(self, tree: Tree, wanted: bool) -> None:
        self.recorder = recorder(tree, wanted)
        self.fixtures: dict[str, Lines] = {}
        self.own: Lines = {}

    def begin(self) -> None:
        self.own = {}
        self.recorder.reset(self.own)

    def of(self, item: pytest.Item) -> dict[str, list[int]]:
        lines: Lines = {}
        merge(lines, self.own.copy())
        for name in getattr(item, "fixturenames", ()):
            merge(lines, self.fixtures.get(name, {}))
        return listed(lines)

    def _traced(self) -> Wrapper:
        self.recorder.resume()
        yield
        self.recorder.pause()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Wrapper:
        yield from self._traced()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self) -> Wrapper:
        yield from self._traced()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Wrapper:
        yield from self._traced()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Wrapper:
        yield from self._traced()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Wrapper:
        yield from self._traced()

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self) -> None:
        # Plugins import the project here, and collection follows.
        self.recorder.resume()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        if fixturedef.scope == "function":
            yield
            return
        lines = self.fixtures.setdefault(fixturedef.argname, {})
        self.recorder.push(lines)
        yield
        self.recorder.pop()
        merge(self.own, lines)


class Reporter:
    def __init__(self, channel: Channel, request: Message, tree: Tree, names: set[str]) -> None:
        self.send = channel.send
        self.tree = tree
        self.limit = request["timeout_ms"] / 1000
        self.selection = Selection(tree, request["tests"], request["skip"])
        self.failures = Failures(tree)
        self.outcome = Outcome(self.failures.describe)
        self.coverage = Coverage(tree, request["coverage"])
        self.timer = Timer(tree, self._give_up)
        self.loaded = Loaded(tree, names)
        self.guard = Guard(tree)
        self.conditions = Conditions(request["conditions"])
        self.leftovers = None
        if request["notes_leftovers"]:
            from .leftovers import Leftovers

            self.leftovers = Leftovers(tree)
        self.running: tuple[pytest.Item, float] | None = None
        self.has_begun = False

    def report_loading(self) -> None:
        self.send("loaded", **self.loaded.news())
        self.send("load_coverage", coverage=listed(self.coverage.recorder.load))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_parse(self) -> Wrapper:
        self._report_start_up((yield).excinfo)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self) -> Wrapper:
        raised = (yield).excinfo
        if raised and self.has_begun:
            project = self.tree.spelled(self.tree.start) or "."
            self.send("result", id=project, status="failed", error=self.failures.describe(raised[1]))
        else:
            self._report_start_up(raised)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Wrapper:
        yield
        self._report_tampering(session.config)
        counts = tally(session.config)
        if counts:
            self.send("tally", **counts)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Wrapper:
        self.has_begun = True
        self.guard.accept_plugins(session.config)
        yield
        # A test that takes the process down must not take these with it.
        self._report_tampering(session.config)
        self.report_loading()
        if not session.config.option.collectonly:
            self.send("collected", ids=[self.selection.id_of(item) for item in getattr(session, "items", ())])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        test = self.selection.id_of(collector)
        is_file = isinstance(collector, pytest.File)
        if is_file:
            self.guard.watch_modules()
            self.send("start", id=test)
        made = yield
        if made.excinfo:
            # `sys.exit` in a module ends pytest. The file stays open, so the run resumes without it.
            self.send("result", id=test, status="failed", error=self.failures.describe(made.excinfo[1]))
            self.send("start", id=test)
            return
        report = made.get_result()
        if report.failed:
            raised = getattr(getattr(report, "call", None), "excinfo", None)
            error = {"kind": "CollectError", "message": bounded(str(report.longrepr))}
            self.send(
                "result", id=test, status="failed", error=self.failures.describe(raised.value) if raised else error
            )
        elif report.skipped:
            self.send("result", id=test, status="skipped", skip_reason=skip_reason_of(report))
        elif is_file:
            self.send("leave", id=test)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self.send("start", id=self.selection.id_of(item))
        self.running = item, Real.clock()
        self.outcome.begin()
        self.coverage.begin()
        self.conditions.begin()
        if self.leftovers:
            self.leftovers.begin()
        self.timer.start(self.limit)
        ran = yield
        self.timer.stop()
        if self.leftovers:
            self.send("leftovers", names=self.leftovers.changed())
        if ran.excinfo:
            self._report_abort(self.failures.describe(ran.excinfo[1]))
        else:
            self._report_test(self.timer.error or self.outcome.error)

    def _report_test(self, error: Message | None) -> str:
        assert self.running is not None
        item, since = self.running
        test = self.selection.id_of(item)
        self.send(
            "result",
            id=test,
            status="failed" if error else self.outcome.status,
            line=line_of(item),
            seconds=Real.clock() - since,
            error=error,
            skip_reason=self.outcome.skip_reason,
            retried=self.outcome.retried,
            coverage=self.coverage.of(item),
        )
        if self.outcome.never_awaited:
            self.send("aside", status="passed")
        return test

    def _report_abort(self, error: Message) -> None:
        """The test is ending the session. Leaving it open makes redgreen resume with the next one."""
        self.send("start", id=self._report_test(error))

    def _give_up(self, error: Message) -> None:
        self._report_abort(error)
        self.report_loading()
        Real.exit(1)

    def _report_tampering(self, config: pytest.Config) -> None:
        for text in self.guard.findings(config):
            self.send("tampered", text=text)

    def _report_start_up(self, raised: Any) -> None:
        if not raised:
            return
        error = raised[1]
        described = self.failures.describe(error)
        conftest = getattr(error, "path", None) if type(error).__name__ == "ConftestImportFailure" else None
        if conftest or described["frames"]:
            folder = self.tree.spelled(str(conftest.parent) if conftest else self.tree.start)
            self.send("result", id=folder or ".", status="failed", error=described)
        elif isinstance(error, pytest.UsageError):
            lines = text_of(error, str).strip().splitlines() or [""]
            cause = next((line.partition("error: ")[2] for line in lines if "error: " in line), " ".join(lines))
            remedy = "install the plugin that it needs, or correct the project's pytest settings"
            self.send("problem", text=f"pytest does not start ({cause}); {remedy}")
        else:
            remedy = "check the environment and the plugins with `python -m pytest`"
            self.send("problem", text=f"pytest does not start ({described['message']}); {remedy}")
