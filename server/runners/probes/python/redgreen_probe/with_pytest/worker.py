"""Starts a worker's hub inside pytest, and hands what each of its forks collects to the core."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, NoReturn

import pytest

from ..failure import summary
from ..hub import Hub
from ..wire import Message
from .options import Options
from .seeds import Seeds
from .selection import Items
from .trial import PytestTrials


def serve(hub: Hub, request: Message, arguments: list[str]) -> int:
    worker = Worker(hub)
    return int(pytest.main(arguments, [Options(thresholds=False), Seeds(request["seed"]), worker.items, worker]))


class Worker:
    def __init__(self, hub: Hub) -> None:
        self.hub = hub
        self.fork = hub.fork
        self.items = Items(hub.fork.selection)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self) -> Generator[None, Any, None]:
        self.hub.run()
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_parse(self) -> Generator[None, Any, None]:
        raised = (yield).excinfo
        if raised:
            self.fork.fail_to_start(raised[1])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        self.fork.begin_loading()
        made = yield
        if made.excinfo:
            self.fork.fail_to_start(made.excinfo[1])
        report = made.get_result()
        if not report.passed:
            raised = getattr(getattr(report, "call", None), "excinfo", None)
            unknown = {"kind": "CollectError", "message": "cannot be collected"}
            self.fork.errors[self.items.id_of(collector)] = summary(raised.value) if raised else unknown

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> NoReturn:
        self.fork.serve(lambda: PytestTrials(session, self.items, self.fork))
