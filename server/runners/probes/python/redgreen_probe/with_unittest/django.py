"""What Django's runner needs beyond unittest's."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any


def prepare(seed: int, install: str) -> str | None:
    """Has it run in one process and ask no question. Says what is wrong, if it cannot be imported."""
    try:
        runner = importlib.import_module("django.test.runner").DiscoverRunner
    except ImportError as error:
        cause = "is not installed" if error.name == "django" else f"cannot be imported ({error})"
        return f"Django {cause} for {sys.executable}; run `{install}`"

    def overridden(method: Callable[..., object]) -> Callable[..., object]:
        @functools.wraps(method)
        def call(self: Any, *arguments: object, **options: object) -> object:
            self.parallel, self.interactive, self.pdb = 0, False, False
            # None asks for a shuffle by any seed.
            if getattr(self, "shuffle", False) is None:
                self.shuffle = seed + 1
            return method(self, *arguments, **options)

        return call

    for name in ("build_suite", "setup_databases"):
        setattr(runner, name, overridden(getattr(runner, name)))
    return None


def version() -> str | None:
    return getattr(sys.modules.get("django"), "__version__", None)


def close_connections() -> None:
    """Forks must not share one with a server. Django never closes a database in memory, and each fork copies that."""
    if "django.test" in sys.modules and sys.modules["django.conf"].settings.configured:
        sys.modules["django.db"].connections.close_all()


def empties_database(case: object) -> bool:
    """Such a test is not rolled back, and also deletes what the migrations have put in."""
    cases = sys.modules.get("django.test.testcases")
    return cases is not None and isinstance(case, cases.TransactionTestCase) and not isinstance(case, cases.TestCase)
