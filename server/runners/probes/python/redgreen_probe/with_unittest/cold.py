"""A cold run under unittest: reports every test and every file that fails to load."""

from __future__ import annotations

import contextlib
import unittest
import unittest.case
from collections.abc import Callable, Iterator
from typing import Any

from ..lines import Lines, merge
from ..reporter import Reporter
from . import django
from .loading import Found, Loading
from .running import Result, take_over

# unittest's exit code if there is no test. Whether that is an error is for redgreen to say.
NO_TESTS = 5


class Aborted(BaseException):
    """A test has ended the run, and is reported."""


class ColdRun:
    def __init__(self, reporter: Reporter, command: str, script: str | None) -> None:
        """`script` is the project's file that starts the runner."""
        self.reporter = reporter
        self.script = script
        self.command = command
        self.loading = Loading(reporter.selection, self._around_file)
        # The tests of the suite that is running, by the identity of their cases.
        self.found: dict[int, Found] | None = None
        # The lines of the set-up of each class and, with the module's name, of the first class in it.
        self.set_ups: dict[object, Lines] = {}
        self.suites = 0

    def run(self, run_command: Callable[[], None]) -> int:
        reporter = self.reporter
        if django.version():
            reporter.send("version", name="Django", version=django.version())
        take_over(self._run_suite, lambda: self.loading.is_active)
        # Only failing tests have their values printed, which would make each `__repr__` the prime suspect.
        cases: Any = unittest.case
        cases._common_shorten_repr = reporter.recorder.unrecorded(cases._common_shorten_repr)
        reporter.outcome.describe = reporter.recorder.unrecorded(reporter.failures.describe)  # type: ignore[assignment]
        reporter.guard.watch_modules()
        reporter.recorder.resume()
        try:
            run_command()
        except Aborted:
            return 1
        except BaseException as error:
            return self._exit_code(error)
        finally:
            reporter.recorder.pause()
        return self._exit_code(SystemExit())

    def _exit_code(self, error: BaseException) -> int:
        if isinstance(error, SystemExit) and self.suites:
            return 0 if error.code in (None, NO_TESTS) else error.code if isinstance(error.code, int) else 1
        # Django prints the error of a command, and exits.
        cause = error.__context__ or error if isinstance(error, SystemExit) else error
        described = self.reporter.failures.describe(cause)
        described["frames"] = [frame for frame in described["frames"] if frame["file"] != self.script]
        if self.suites or described["frames"] or type(cause).__name__ == "SystemCheckError":
            self.reporter.fail(self.reporter.project, described)
        else:
            ended = "runs no tests of unittest" if isinstance(cause, SystemExit) else f"fails ({described['message']})"
            remedy = "run it yourself, and name the project's test command as `command` in redgreen.toml"
            self.reporter.send("problem", text=f"`{self.command}` {ended}; {remedy}")
        return 1

    @contextlib.contextmanager
    def _around_file(self, file: str) -> Iterator[None]:
        self.reporter.send("start", id=file)
        yield
        self.reporter.send("leave", id=file)

    def _run_suite(self, suite: Any, runners: Any) -> None:
        if self.found is not None:
            self._run_parts(suite, runners)
            return
        reporter = self.reporter
        self.suites += 1
        tests, errors = self.loading.collect(suite)
        for file, error in errors.items():
            reporter.fail(file, reporter.failures.describe(error))
        reporter.report_tampering()
        reporter.report_loading()
        reporter.send("collected", ids=[test.id for test in tests])
        self.found = {id(test.case): test for test in tests}
        self._run_parts(suite, runners)
        self.found = None
        reporter.report_tampering()

    def _run_parts(self, suite: Any, runners: Any) -> None:
        assert self.found is not None
        parts = [part for part in parts_of(suite) if id(part) in self.found or isinstance(part, unittest.TestSuite)]
        result = Result(self.reporter.outcome, runners)
        for part, following in zip(parts, [*parts[1:], None]):
            if isinstance(part, unittest.TestSuite):
                part(runners)
            else:
                self._run_test(self.found[id(part)], following, result)

    def _run_test(self, test: Found, following: object, result: Result) -> None:
        reporter, kind = self.reporter, type(test.case)
        owners = [kind, kind.__module__]

        def keep_set_up() -> None:
            for owner in owners:
                if owner not in self.set_ups:
                    merge(self.set_ups.setdefault(owner, {}), reporter.own.copy())

        reporter.begin(test.id, self.loading.line_of(test), lambda: [self.set_ups.get(it, {}) for it in owners])
        self.loading.is_active = False
        reporter.recorder.resume()
        try:
            result.run_guarded_case(test.case, following, keep_set_up)
        except BaseException as error:
            reporter.end(error)
            raise Aborted from error
        reporter.recorder.pause()
        self.loading.is_active = True
        reporter.end()


def parts_of(suite: Any) -> Iterator[Any]:
    """Its cases, and the suites in it that have their own way to run."""
    for part in suite:
        if isinstance(part, unittest.TestSuite) and type(part).run is unittest.TestSuite.run:
            yield from parts_of(part)
        else:
            yield part
