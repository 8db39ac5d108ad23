"""Reads pytest's reports of the running test into its outcome."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from ..outcome import NEVER_AWAITED, Outcome, is_never_awaited
from ..wire import Message, bounded


class Reports:
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self._last: Message | None = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        made = yield
        if made.excinfo:
            return
        report = made.get_result()
        if report.failed:
            self.outcome.ever_failed = True
            # Plain data on the report, so that it comes back from a plugin that runs the test in a fork.
            report.redgreen_error = self.outcome.describe(call.excinfo.value) if call.excinfo else None
            self._last = report.redgreen_error
        elif call.when == "call" and is_never_awaited(getattr(item, "cls", None), item.name):
            self.outcome.skipped = self.outcome.never_awaited = True
            self.outcome.reason = NEVER_AWAITED

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and self.outcome.error is None:
            # The report of a subtest is a copy, which may have lost what was added to the original.
            error = getattr(report, "redgreen_error", self._last)
            self.outcome.error = error or {"kind": "Failed", "message": bounded(str(report.longrepr))}
        self._last = None
        if not is_subtest(report):
            self.outcome.skipped |= report.skipped
            self.outcome.called |= report.when == "call" and report.passed
            if report.skipped:
                self.outcome.reason = skip_reason_of(report)
        elif report.skipped:
            label = (report.head_line or "").removeprefix(report.location[2])
            self.outcome.skipped_rows.append(f"{label} {skip_reason_of(report) or 'skipped'}".strip())


def is_subtest(report: object) -> bool:
    """Pytest and the older pytest-subtests spell the class differently."""
    return type(report).__name__.lower() == "subtestreport"


def skip_reason_of(report: pytest.TestReport | pytest.CollectReport) -> str | None:
    if hasattr(report, "wasxfail"):
        return bounded(f"expected to fail: {report.wasxfail}".rstrip(": "))
    if isinstance(report.longrepr, tuple):
        return bounded(report.longrepr[2].removeprefix("Skipped").lstrip(": ")) or None
    return None
