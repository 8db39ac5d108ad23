"""Overrides the few options that would hide results, write snapshots or differ between runs. All others stay."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

SEED = 1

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
    # pytest-cov
    "cov_source": [],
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

# A seed that the user has chosen is a number, and stays.
SEEDS: dict[str, object] = {"randomly_seed": SEED, "random_order_seed": str(SEED), "hypothesis_seed": str(SEED)}


def override(options: Any) -> None:
    chosen = vars(options)
    chosen.update({name: value for name, value in OVERRIDES.items() if name in chosen})
    chosen.update({name: seed for name, seed in SEEDS.items() if name in chosen and not str(chosen[name]).isdigit()})
    if chosen.get("inline_snapshot"):
        chosen["inline_snapshot"] = "disable"


class Options:
    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None, Any, None]:
        # pytest-cov starts this early, from a first parse of the arguments.
        override(early_config.known_args_namespace)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, None]:
        override(config.option)
        yield
