"""Gives the cases that a test takes from a set the same order, and so the same ids, in every process.

pytest names an object by its place among the cases. A set's order follows hashes, and no seed fixes those of `None` and
of most objects, which come from their addresses.
"""

from __future__ import annotations

import functools
import re
from typing import Any

import pytest

ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def order_sets() -> None:
    parametrize = pytest.Metafunc.parametrize

    @functools.wraps(parametrize)
    def in_order(self: pytest.Metafunc, argnames: Any, argvalues: Any, *arguments: Any, **options: Any) -> None:
        __tracebackhide__ = True
        if isinstance(argvalues, (set, frozenset)):
            argvalues = sorted(argvalues, key=description)
        parametrize(self, argnames, argvalues, *arguments, **options)

    pytest.Metafunc.parametrize = in_order  # type: ignore[method-assign]


def description(case: object) -> str:
    try:
        return ADDRESS.sub("", repr(case))
    except Exception:
        # The project's `__repr__` may be the very thing that is broken.
        return ""
