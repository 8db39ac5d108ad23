"""Overrides the few options that would hide results or write snapshots. All others stay."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

# By the name under which each option is stored. One whose plugin is absent has no such name.
OVERRIDES: dict[str, object] = {
    "maxfail": 0,
    "continue_on_collection_errors": True,
    "lf": False,
    "failedfirst": False,
    "newfirst": False,
    "stepwise": False,
    "stepwise_skip": False,
    "stepwise_reset": False,
    "usepdb": False,
    "trace": False,
    "pastebin": None,
    # Nobody reads the console, and its tracebacks are slow to make.
    "tbstyle": "no",
    "color": "no",
    # pytest-xdist
    "numprocesses": 0,
    "dist": "no",
    "distload": False,
    "tx": [],
    "looponfail": False,
    # pytest-testmon
    "testmon": False,
    # syrupy, pytest-snapshot and snapshottest, pytest-regressions, pytest-regtest
    "update_snapshots": False,
    "snapshot_update": False,
    "force_regen": False,
    "regen_all": False,
    "regtest_reset": False,
}
# For a run that is to write the snapshots that differ.
WRITING = {"update_snapshots": True, "snapshot_update": True, "force_regen": True, "inline_snapshot": "fix"}


class Options:
    def __init__(self, thresholds: bool, writes_snapshots: bool = False) -> None:
        """pytest-cov is left on only to check its threshold, as it cannot measure beside the probe."""
        self.overrides = OVERRIDES if thresholds else {**OVERRIDES, "cov_source": []}
        if writes_snapshots:
            self.overrides = {**self.overrides, **WRITING}

    def _override(self, options: Any) -> None:
        chosen = vars(options)
        if chosen.get("inline_snapshot"):
            chosen["inline_snapshot"] = "disable"
        chosen.update({name: value for name, value in self.overrides.items() if name in chosen})

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None, Any, None]:
        # pytest-cov starts this early, from a first parse of the arguments.
        self._override(early_config.known_args_namespace)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, None]:
        self._override(config.option)
        yield
