"""Runs a suite's tests one at a time, each with the set-up and tear-down that unittest gives it."""

from __future__ import annotations

import unittest
from collections.abc import Callable
from typing import Any

from ..outcome import NEVER_AWAITED, Outcome, is_never_awaited
from ..wire import Message, bounded

RUN_SUITE = unittest.TestSuite.run


def take_over(run: Callable[[Any, Any], None], is_active: Callable[[], bool]) -> None:
    """Has `run` called with each suite that is about to run, and its result."""

    def run_suite(suite: unittest.TestSuite, result: Any, debug: bool = False) -> Any:
        if not is_active():
            return RUN_SUITE(suite, result, debug)
        run(suite, result)
        return result

    unittest.TestSuite.run = run_suite  # type: ignore[method-assign, assignment]


class Result(unittest.TestResult):
    """Reads unittest's calls into an outcome, and passes them on to the runner's own result."""

    def __init__(self, outcome: Outcome, runners: object = None) -> None:
        super().__init__()
        self.outcome = outcome
        self.runners = runners
        self.case: object = None
        # What the last set-up of a class or module has ended with. unittest is silent on the tests that it keeps out.
        self.blocked: tuple[Message | None, str | None] = None, None
        # To unittest, every suite is then a part of a larger one, and tears nothing down at its end.
        self._testRunEntered = True
        self._previousTestClass: type | None = None

    def run_guarded_case(self, case: Any, following: object, after_set_up: Callable[[], None]) -> None:
        self.case = case
        suite: Any = unittest.TestSuite()
        suite._tearDownPreviousClass(case, self)
        suite._handleModuleFixture(case, self)
        suite._handleClassSetUp(case, self)
        self._previousTestClass = type(case)
        after_set_up()
        outcome = self.outcome
        if not getattr(case, "_classSetupFailed", False) and not getattr(self, "_moduleSetUpFailed", False):
            case(self)
        elif outcome.error or outcome.skipped:
            self.blocked = outcome.error, outcome.reason
        else:
            outcome.error, outcome.reason = self.blocked
            outcome.skipped = not outcome.error
        self.tear_down(following)

    def tear_down(self, following: object) -> None:
        """Leaves in place what `following` shares with the last test."""
        last, suite = self._previousTestClass, unittest.TestSuite()
        if last is None or last is type(following):
            return
        suite._tearDownPreviousClass(following, self)  # type: ignore[attr-defined]
        # A class without a tear-down, which keeps the module's.
        self._previousTestClass = type("TornDown", (), {"__module__": last.__module__})
        if last.__module__ != type(following).__module__:
            suite._handleModuleTearDown(self)  # type: ignore[attr-defined]
            self._previousTestClass = None

    def startTest(self, test: Any) -> None:
        self._pass_on("startTest", test)

    def stopTest(self, test: Any) -> None:
        self._pass_on("stopTest", test)

    def addSuccess(self, test: Any) -> None:
        if is_never_awaited(type(test), getattr(test, "_testMethodName", "")):
            self.outcome.skipped, self.outcome.reason = True, NEVER_AWAITED
        self.outcome.called = True
        self._pass_on("addSuccess", test)

    def addError(self, test: Any, err: Any) -> None:
        self._fail(err[1])
        self._pass_on("addError", test, err)

    def addFailure(self, test: Any, err: Any) -> None:
        self._fail(err[1])
        self._pass_on("addFailure", test, err)

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self._fail(err[1])
        self._pass_on("addSubTest", test, subtest, err)

    def addSkip(self, test: Any, reason: str) -> None:
        if hasattr(test, "_subDescription"):
            self.outcome.skipped_rows.append(f"{test._subDescription()} {reason}")
            # unittest reports no success for a test that has skipped a subtest.
            self.outcome.called = True
        else:
            self.outcome.skipped, self.outcome.reason = True, bounded(str(reason)) or None
        self._pass_on("addSkip", test, reason)

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self.outcome.skipped, self.outcome.reason = True, "expected to fail"
        self._pass_on("addExpectedFailure", test, err)

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.outcome.error = self.outcome.error or {"kind": "Failed", "message": "Unexpected success"}
        self._pass_on("addUnexpectedSuccess", test)

    def _fail(self, error: BaseException) -> None:
        self.outcome.error = self.outcome.error or self.outcome.describe(error)

    def _pass_on(self, method: str, *arguments: object) -> None:
        if hasattr(self.runners, method):
            getattr(self.runners, method)(*arguments)
