"""Folds all the reports of one test (set-up, call, tear-down, subtests, reruns) into one outcome.

The worst wins, except that a skipped subtest does not skip its test.
"""

from __future__ import annotations

import inspect
import unittest
from collections.abc import Callable, Generator
from typing import Any

import pytest

from .wire import Message, bounded

MAX_ROWS_TEXT = 50_000


class Outcome:
    """A plugin that follows the running test."""

    def __init__(self, describe: Callable[[BaseException], Message]) -> None:
        self.describe = describe
        self.begin()

    def begin(self) -> None:
        self.error: Message | None = None
        self._last: Message | None = None
        self.reason: str | None = None
        self.skipped_rows: list[str] = []
        self.called = self.skipped = self.ever_failed = self.never_awaited = False

    @property
    def status(self) -> str:
        return "failed" if self.error else "passed" if self.called and not self.skipped else "skipped"

    @property
    def skip_reason(self) -> str | None:
        """Why the test was skipped or, if it was not, which of its subtests were."""
        return self.reason if self.skipped else bounded("; ".join(self.skipped_rows), MAX_ROWS_TEXT) or None

    @property
    def retried(self) -> bool:
        return self.ever_failed and self.status == "passed"

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        made = yield
        if made.excinfo:
            return
        report = made.get_result()
        if report.failed:
            self.ever_failed = True
            # Plain data on the report, so that it comes back from a plugin that runs the test in a fork.
            report.redgreen_error = self.describe(call.excinfo.value) if call.excinfo else None
            self._last = report.redgreen_error
        elif call.when == "call" and is_never_awaited(item):
            self.skipped = self.never_awaited = True
            self.reason = "nothing awaits this async method"

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and self.error is None:
            # The report of a subtest is a copy, which may have lost what was added to the original.
            error = getattr(report, "redgreen_error", self._last)
            self.error = error or {"kind": "Failed", "message": bounded(str(report.longrepr))}
        self._last = None
        if not is_subtest(report):
            self.skipped |= report.skipped
            self.called |= report.when == "call" and report.passed
            if report.skipped:
                self.reason = skip_reason_of(report)
        elif report.skipped:
            label = (report.head_line or "").removeprefix(report.location[2])
            self.skipped_rows.append(f"{label} {skip_reason_of(report) or 'skipped'}".strip())


def is_subtest(report: object) -> bool:
    """Pytest and the older pytest-subtests spell the class differently."""
    return type(report).__name__.lower() == "subtestreport"


def skip_reason_of(report: pytest.TestReport | pytest.CollectReport) -> str | None:
    if hasattr(report, "wasxfail"):
        return bounded(f"expected to fail: {report.wasxfail}".rstrip(": "))
    if isinstance(report.longrepr, tuple):
        return bounded(report.longrepr[2].removeprefix("Skipped").lstrip(": ")) or None
    return None


def is_never_awaited(item: pytest.Item) -> bool:
    """A plain `TestCase` calls an `async` method, drops the coroutine and reports a pass."""
    case = getattr(item, "cls", None)
    if not (isinstance(case, type) and issubclass(case, unittest.TestCase)):
        return False
    runners = ("run", "__call__", "__init__", "_callTestMethod")
    plain = all(getattr(case, name, None) is getattr(unittest.TestCase, name, None) for name in runners)
    return plain and inspect.iscoroutinefunction(getattr(case, item.name, None))
