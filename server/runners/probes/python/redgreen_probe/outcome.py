"""Folds all the reports of one test (set-up, call, tear-down, subtests, reruns) into one outcome. The worst wins."""

from __future__ import annotations

import inspect
import unittest
from collections.abc import Callable, Generator
from typing import Any

import pytest

from .wire import Message, bounded


class Outcome:
    """A plugin that follows the running test."""

    def __init__(self, describe: Callable[[BaseException], Message]) -> None:
        self.describe = describe
        self.begin()

    def begin(self) -> None:
        self.error: Message | None = None
        self._last: Message | None = None
        self.called = self.skipped = self.ever_failed = False

    @property
    def status(self) -> str:
        return "failed" if self.error else "passed" if self.called and not self.skipped else "skipped"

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
            self.skipped = True

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and self.error is None:
            # The report of a subtest is a copy, which may have lost what was added to the original.
            error = getattr(report, "redgreen_error", self._last)
            self.error = error or {"kind": "Failed", "message": bounded(str(report.longrepr))}
        self._last = None
        self.skipped |= report.skipped
        self.called |= report.when == "call" and report.passed


def is_never_awaited(item: pytest.Item) -> bool:
    """A plain `TestCase` calls an `async` method, drops the coroutine and reports a pass."""
    case = getattr(item, "cls", None)
    if not (isinstance(case, type) and issubclass(case, unittest.TestCase)):
        return False
    runners = ("run", "__call__", "__init__", "_callTestMethod")
    plain = all(getattr(case, name, None) is getattr(unittest.TestCase, name, None) for name in runners)
    return plain and inspect.iscoroutinefunction(getattr(case, item.name, None))
