"""Pytest's own count of a run, which redgreen holds against the probe's results."""

from __future__ import annotations

from typing import Any

import pytest

from ..wire import Message
from .outcome import is_subtest


def tally(config: pytest.Config) -> Message | None:
    """The tests behind pytest's last line. One with several reports counts once, by the worst of them."""
    terminal: Any = config.pluginmanager.get_plugin("terminalreporter")
    if terminal is None:
        return None

    def reports(*categories: str) -> list[Any]:
        return [report for category in categories for report in terminal.stats.get(category, ())]

    failed = {report.nodeid for report in reports("failed", "error")}
    skipped = {report.nodeid for report in reports("skipped", "xfailed") if not is_subtest(report)}
    passed = {report.nodeid for report in reports("passed", "xpassed") if not is_subtest(report)}
    return {"passed": len(passed - failed - skipped), "failed": len(failed)}
