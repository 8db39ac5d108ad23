"""Folds all that a runner says of one test (set-up, call, tear-down, subtests, reruns) into one outcome.

The worst wins, except that a skipped subtest does not skip its test.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable

from .wire import Message, bounded

MAX_ROWS_TEXT = 50_000
NEVER_AWAITED = "nothing awaits this async method"


class Outcome:
    def __init__(self, describe: Callable[[BaseException], Message]) -> None:
        self.describe = describe
        self.begin()

    def begin(self) -> None:
        self.error: Message | None = None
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


def is_never_awaited(case: object, method: str) -> bool:
    """A plain `TestCase` calls an `async` method, drops the coroutine and reports a pass."""
    # To import it would change what tests see: pytester forgets the modules that a run of its own has loaded first.
    unittest = sys.modules.get("unittest")
    if not (unittest and isinstance(case, type) and issubclass(case, unittest.TestCase)):
        return False
    runners = ("run", "__call__", "__init__", "_callTestMethod")
    plain = all(getattr(case, name, None) is getattr(unittest.TestCase, name, None) for name in runners)
    return plain and inspect.iscoroutinefunction(getattr(case, method, None))
