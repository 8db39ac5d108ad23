"""A worker for unittest. Each fork of the hub runs the project's command up to its suite, with the database set up."""

from __future__ import annotations

import contextlib
import copy
import io
import sys
from collections.abc import Callable, Iterator

from ..failure import summary
from ..hub import Hub
from ..trial import SHARED_SET_UP, Trials
from ..zygote import Zygote
from . import django
from .loading import Found, Loading
from .running import Result, take_over


def serve(hub: Hub, run_command: Callable[[], None]) -> int:
    hub.run()
    fork = hub.fork

    @contextlib.contextmanager
    def around_file(_file: str) -> Iterator[None]:
        fork.begin_loading()
        yield

    loading = Loading(fork.selection, around_file)
    take_over(lambda suite, _: fork.serve(lambda: UnittestTrials(fork, loading, suite)), lambda: loading.is_active)
    try:
        run_command()
    except BaseException as error:
        fork.fail_to_start(error)
    fork.fail_to_start(RuntimeError("the command runs no tests of unittest"))
    return 1


class UnittestTrials(Trials[Found]):
    def __init__(self, fork: Zygote, loading: Loading, suite: object) -> None:
        tests, errors = loading.collect(suite)
        fork.errors.update({file: summary(error) for file, error in errors.items()})
        super().__init__(fork.tree, {test: test.id for test in tests}, fork.errors, fork.progress)
        loading.is_active = False
        django.close_connections()
        self.result = Result(self.outcome)

    def run_case(self, item: Found, following: Found | None) -> None:
        if django.empties_database(item.case):
            self.notes["spent"] = True
        self.allow(SHARED_SET_UP)
        # A case keeps what its test sets on it.
        case = copy.copy(item.case)
        self.result.run_guarded_case(case, following and following.case, lambda: self.allow(0))

    def tear_down(self) -> None:
        self.result.tear_down(None)

    def held_values(self) -> list[object]:
        return [test.case for test in self.ids]

    @contextlib.contextmanager
    def around_trial(self) -> Iterator[None]:
        """Nobody reads a trial's output, and it must not pile up."""
        streams = sys.stdout, sys.stderr
        sys.stdout, sys.stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in streams)
        try:
            yield
        finally:
            sys.stdout, sys.stderr = streams
