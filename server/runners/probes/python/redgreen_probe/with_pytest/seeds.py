"""Gives the run's seed to the plugins that draw at random, so that runs which are compared draw alike."""

from __future__ import annotations

import contextlib
import random
import sys
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from ..conditions import seed_generators


class Seeds:
    def __init__(self, seed: int) -> None:
        # Some plugins take 0 for no seed.
        self.seed = seed + 1

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, None]:
        chosen = vars(config.option)
        for name, seed in (("randomly_seed", self.seed), ("random_order_seed", str(self.seed))):
            # A seed that the user has chosen is a number, and stays.
            if name in chosen and not str(chosen[name]).isdigit():
                chosen[name] = seed
        yield

    @contextlib.contextmanager
    def replaced(self, config: pytest.Config, seed: int) -> Iterator[None]:
        """Has a worker's trial draw from another seed, as a new process would."""
        chosen = vars(config.option)
        before = {name: chosen[name] for name in ["randomly_seed"] if name in chosen}
        chosen.update(dict.fromkeys(before, seed))
        own, self.seed = self.seed, seed
        seed_generators(seed)
        try:
            yield
        finally:
            chosen.update(before)
            self.seed = own

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        # `--hypothesis-seed` would turn off the saved examples. Where no seed is set, Hypothesis draws one from this.
        core = sys.modules.get("hypothesis.core")
        if core is not None:
            holder: Any = getattr(core, "threadlocal", core)
            holder._hypothesis_global_random = random.Random(self.seed)
        yield
