"""Runs the tests of one trial through pytest's own protocol, and leaves the items ready to run again."""

from __future__ import annotations

import contextlib
import functools
import sys
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path
from types import FrameType, MethodType
from typing import Any

import pytest
from _pytest.runner import call_and_report

from ..failure import Failures
from ..trial import SHARED_SET_UP, Trials
from ..wire import Real
from ..zygote import Zygote
from .outcome import Reports
from .seeds import Seeds
from .selection import Items

# The hooks in which pytest itself only prepares its console output and its caches.
SILENCED = ["runtest_logstart", "runtest_logreport", "runtest_logfinish", "exception_interact", "assertrepr_compare"]
# A pass on retry is no pass, so retrying only costs time.
RETRYING = ("rerunfailures", "flaky")
# A session or module fixture that takes this many seconds is worth keeping from trial to trial.
COSTLY = 0.01


class PytestTrials(Trials[pytest.Item]):
    def __init__(self, session: pytest.Session, items: Items, zygote: Zygote) -> None:
        super().__init__(
            zygote.tree, {item: items.id_of(item) for item in session.items}, zygote.errors, zygote.progress
        )
        self.session: Any = session
        # The session or module whose fixtures outlive a trial, and their values.
        self.kept: Any = None
        self.kept_values: list[object] = []
        self.is_preparing = False
        self.tmp: Any = getattr(session.config, "_tmp_path_factory", None)
        if self.tmp is not None:
            # Pytest empties a folder that it is given, where it would otherwise keep one for every trial.
            self.tmp._given_basetemp = self.tmp._given_basetemp or new_temporary_folder()
        self.capture: Any = session.config.pluginmanager.get_plugin("capturemanager")
        if self.capture is not None:
            # Output is captured for a whole trial, not for each phase of each test.
            for phase in ("setup", "call", "teardown"):
                getattr(session.config.hook, f"pytest_runtest_{phase}")._remove_plugin(self.capture)
        # Which conftests apply to a path is settled by now.
        vars(session)["gethookproxy"] = functools.cache(session.gethookproxy)
        silence(session.config)
        for plugin in (Reports(self.outcome), self):
            session.config.pluginmanager.register(plugin)

    def run_case(self, item: pytest.Item, following: pytest.Item | None) -> None:
        if self.kept and self.kept not in item.listchain():
            self.finish()
            self.notes.update(spent=True, unprepared=self.ids[item])
        with reusable(item):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following or self.kept)

    def tear_down(self) -> None:
        self.session._setupstate.teardown_exact(self.kept)

    def held_values(self) -> list[object]:
        specs = [item.callspec for item in self.session.items if hasattr(item, "callspec")]
        return [*self.kept_values, *(value for spec in specs for value in spec.params.values())]

    def prepare(self, tests: list[str], limit: float) -> None:
        items = [self.held[test][0] for test in tests]
        self.is_preparing = True
        for index, item in enumerate(items):
            self.progress.note("", limit)
            self.kept = self.kept if self.kept in item.listchain() else self.session
            with self._captured(), reusable(item):
                call_and_report(item, "setup", log=False)
                following = items[index + 1] if index + 1 < len(items) else self.kept
                call_and_report(item, "teardown", log=False, nextitem=following)
        self.is_preparing = False
        if items and self.tmp is not None:
            # The folders that the fixtures have made must not be emptied with a trial's.
            self.tmp._given_basetemp, self.tmp._basetemp = new_temporary_folder(), None

    def finish(self) -> None:
        if self.kept:
            self.kept = None
            with contextlib.suppress(BaseException):
                self.tear_down()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, Any, None]:
        is_keepable = fixturedef.scope not in ("function", "class")
        if self.is_preparing and is_keepable:
            yield from self._keep(fixturedef, request.node)
        elif self.is_preparing or fixturedef.scope == "function":
            yield
        else:
            self.allow(SHARED_SET_UP)
            started = Real.clock()
            yield
            # This one would outlive the trial, and the change that it was made with.
            outlives = bool(self.kept) and request.node in self.kept.listchain()
            if outlives:
                self.notes["spent"] = True
            if outlives or (is_keepable and Real.clock() - started > COSTLY):
                self.notes["unprepared"] = self.running[0]
            self.allow(0)

    def _keep(self, fixturedef: Any, owner: Any) -> Generator[None, Any, None]:
        def note_call(frame: FrameType, _event: str, _argument: object) -> None:
            if self.tree.relative(frame.f_code.co_filename):
                self.settled.add(frame.f_code)

        outer = sys.gettrace()
        sys.settrace(note_call)
        yield
        sys.settrace(outer)
        self.kept_values.append((fixturedef.cached_result or [None])[0])
        if self.kept in owner.listchain():
            self.kept = owner

    def seeded(self, seed: int) -> Any:
        config = self.session.config
        seeds = next(plugin for plugin in config.pluginmanager.get_plugins() if isinstance(plugin, Seeds))
        return seeds.replaced(config, seed)

    @contextlib.contextmanager
    def detailed(self) -> Iterator[Failures]:
        plugins = self.session.config.pluginmanager
        with super().detailed() as failures:
            plugins.register(failures)
            try:
                yield failures
            finally:
                plugins.unregister(failures)

    @contextlib.contextmanager
    def around_trial(self) -> Iterator[None]:
        with self._captured():
            yield
        if self.tmp is not None:
            self.tmp._basetemp = None

    @contextlib.contextmanager
    def _captured(self) -> Iterator[None]:
        if self.capture is not None:
            self.capture.resume_global_capture()
        yield
        if self.capture is not None:
            self.capture.read_global_capture()


def new_temporary_folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="pytest-"), "trial")


def silence(config: pytest.Config) -> None:
    for name in [*SILENCED, "runtest_protocol"]:
        hook = getattr(config.hook, f"pytest_{name}")
        for impl in hook.get_hookimpls():
            module = getattr(impl.function, "__module__", None) or ""
            if module.startswith("_pytest.") if name in SILENCED else any(word in module for word in RETRYING):
                hook._remove_plugin(impl.plugin)


def no_text(*_arguments: object, **_options: object) -> str:
    return ""


@contextlib.contextmanager
def reusable(item: Any) -> Iterator[None]:
    """Pytest expects an item to run once, and keeps the instance of its class, its marks and its output on it."""
    members = vars(item)
    if isinstance(members.get("_obj"), MethodType) and getattr(item, "cls", None):
        del members["_obj"]
        members.pop("_instance", None)
    # Reading it caches it, so that it is among what is kept.
    _ = item.location
    item.repr_failure = item._repr_failure_py = no_text
    before, stash, markers = dict(members), dict(item.stash._storage), list(item.own_markers)
    names = dict(item.dtest.globs) if hasattr(item, "dtest") else None
    if hasattr(item, "_initrequest"):
        item._initrequest()
    try:
        yield
    finally:
        members.clear()
        members.update(before)
        item.stash._storage, item.own_markers[:] = stash, markers
        item._report_sections.clear()
        item.user_properties.clear()
        if names is not None:
            item.dtest.globs = names
