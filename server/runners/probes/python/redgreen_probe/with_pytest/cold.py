"""A cold run under pytest: reports every test and every collection error as it happens."""

from __future__ import annotations

import sys
from collections.abc import Generator
from types import ModuleType
from typing import Any

import pytest
from _pytest import nodes

from ..failure import text_of
from ..lines import Lines, merge, untraced
from ..reporter import Reporter
from ..tamper import source_of
from ..wire import Message, bounded
from .options import Options
from .outcome import Reports, skip_reason_of
from .seeds import Seeds
from .selection import Items
from .tally import tally

Wrapper = Generator[None, Any, None]
GUARDED_HOOKS = ["runtest_protocol", "runtest_call", "pyfunc_call", "runtest_makereport", "runtest_logreport"]


def run_cold(reporter: Reporter, request: Message, arguments: list[str]) -> int:
    reporter.send("version", name="pytest", version=pytest.__version__)
    session = Session(reporter)
    plugins = [Options(request["all_checks"], request["writes_snapshots"]), Seeds(request["seed"])]
    plugins += [session.items, reporter.failures, Reports(reporter.outcome), session]
    if request["coverage"]:
        session.coverage.leave_out_pytest()
        plugins.append(session.coverage)
    reporter.guard.watch_modules()
    code = int(pytest.main(arguments, plugins))
    # Whether no test at all is an error is for redgreen to say.
    return 0 if code == pytest.ExitCode.NO_TESTS_COLLECTED else code


def line_of(item: pytest.Item) -> int | None:
    """Where a test is defined, if that is in its own file. Pytest keeps `location`, and works `reportinfo` out anew."""
    file, line, _ = item.location
    is_own = file == item.nodeid.partition("::")[0] or str(item.reportinfo()[0]) == str(item.path)
    return line + 1 if is_own and line is not None and line >= 0 else None


class Coverage:
    """Records lines while project code can run, and keeps those of shared fixtures apart."""

    def __init__(self, reporter: Reporter) -> None:
        self.reporter = reporter
        self.recorder = reporter.recorder
        self.fixtures: dict[str, Lines] = {}

    def leave_out_pytest(self) -> None:
        rewrite: Any = sys.modules["_pytest.assertion.rewrite"]
        # Rewriting the assertions of a test module makes more calls than most suites do.
        rewrite._rewrite_test = untraced(rewrite._rewrite_test)
        # Only failing tests have their values printed, which would make each `__repr__` the prime suspect.
        for owner, name in ((rewrite, "_saferepr"), (rewrite, "_call_reprcompare"), (nodes.Node, "_repr_failure_py")):
            if hasattr(owner, name):
                setattr(owner, name, self.recorder.unrecorded(getattr(owner, name)))

    def of_fixtures(self, item: pytest.Item) -> list[Lines]:
        return [self.fixtures.get(name, {}) for name in getattr(item, "fixturenames", ())]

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
        merge(self.reporter.own, lines)


class Session:
    def __init__(self, reporter: Reporter) -> None:
        self.reporter = reporter
        self.send = reporter.send
        self.tree = reporter.tree
        self.failures = reporter.failures
        self.items = Items(reporter.selection)
        self.coverage = Coverage(reporter)
        self.plugins: set[int] = set()
        self.has_begun = False

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_parse(self) -> Wrapper:
        self._report_start_up((yield).excinfo)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self) -> Wrapper:
        raised = (yield).excinfo
        if raised and self.has_begun:
            self.reporter.fail(self.reporter.project, self.failures.describe(raised[1]))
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
        # Those that are there before collection come from the settings or from a conftest.
        self.plugins = {id(plugin) for plugin in session.config.pluginmanager.get_plugins()}
        yield
        # A test that takes the process down must not take these with it.
        self._report_tampering(session.config)
        self.reporter.report_loading()
        if not session.config.option.collectonly:
            self.send("collected", ids=[self.items.id_of(item) for item in getattr(session, "items", ())])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        test = self.items.id_of(collector)
        is_file = isinstance(collector, pytest.File)
        if is_file:
            self.reporter.guard.watch_modules()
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
        self.reporter.begin(self.items.id_of(item), line_of(item), lambda: self.coverage.of_fixtures(item))
        raised = (yield).excinfo
        self.reporter.end(raised[1] if raised else None)

    def _report_tampering(self, config: pytest.Config) -> None:
        self.reporter.report_tampering()
        for hook in GUARDED_HOOKS:
            for impl in getattr(config.hook, f"pytest_{hook}").get_hookimpls():
                file = self.tree.relative(source_of(getattr(impl.function, "__func__", impl.function)))
                ordinary = id(impl.plugin) in self.plugins or isinstance(impl.plugin, ModuleType)
                if file and not ordinary and not file.endswith("conftest.py"):
                    self.send("tampered", text=f"{file} registered the hook pytest_{hook} while the tests ran")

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
