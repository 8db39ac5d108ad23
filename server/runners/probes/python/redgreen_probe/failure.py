"""Describes an exception as redgreen's `error`: its kind, message, frames, and what was expected."""

from __future__ import annotations

import ast
import contextlib
import linecache
import sys
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any

from .tree import Tree
from .wire import Message, bounded

MAX_FRAMES = 60
Position = tuple[FrameType, int]


def text_of(value: object, show: Any = repr) -> str:
    try:
        return bounded(show(value))
    except Exception:
        return f"<{type(value).__name__} that cannot be printed>"


def positions_of(error: BaseException) -> Iterator[Position]:
    entry = error.__traceback__
    while entry is not None:
        yield entry.tb_frame, entry.tb_lineno
        entry = entry.tb_next


def frames_of(positions: Iterable[Position], tree: Tree) -> list[Message]:
    frames = [
        {"file": file, "line": line or frame.f_code.co_firstlineno, "function": frame.f_code.co_name}
        for frame, line in positions
        if (file := tree.relative(frame.f_code.co_filename))
    ]
    return frames if len(frames) <= MAX_FRAMES else frames[: MAX_FRAMES // 2] + frames[-MAX_FRAMES // 2 :]


def unwrapped(error: BaseException) -> BaseException:
    """The exception that pytest, or a group, has wrapped."""
    kind = type(error).__name__
    inner: object = None
    if kind in ("CollectError", "ConftestImportFailure", "PluginImportFailure"):
        inner = error.__cause__ or error.__context__
    elif kind == "MultipleDoctestFailures":
        inner = vars(error)["failures"][0]
    elif kind in ("ExceptionGroup", "BaseExceptionGroup"):
        inner = next(iter(getattr(error, "exceptions", ())), None)
    return unwrapped(inner) if isinstance(inner, BaseException) else error


def summary(error: BaseException) -> Message:
    """The kind and the message alone, which are cheap."""
    error = unwrapped(error)
    details = vars(error)
    if "example" in details and "exc_info" in details:
        return summary(details["exc_info"][1])
    kind = type(error).__name__
    if "example" in details and "got" in details:
        source, want, got = details["example"].source.strip(), details["example"].want.strip(), details["got"].strip()
        return {"kind": kind, "message": bounded(f"{source} gave {got or 'nothing'}, not {want or 'nothing'}")}
    if kind == "FixtureLookupError":
        return {"kind": kind, "message": details.get("msg") or f"fixture {details.get('argname')!r} not found"}
    text = text_of(error, str).strip()
    return {"kind": kind, "message": text if text and kind == "AssertionError" else f"{kind}: {text}".rstrip(": ")}


class Failures:
    """A plugin, as only a hook sees the two sides of a failed `assert`."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.compared: tuple[tuple[object, int], str, str] | None = None

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        frame: FrameType | None = sys._getframe()
        while frame is not None and frame.f_code.co_name != "_call_reprcompare":
            frame = frame.f_back
        # Pytest also explains the comparisons of an assertion that came out true.
        caller = frame.f_back if op in ("==", "is") and frame is not None and frame.f_locals.get("done") else None
        if caller is not None and caller.f_code.co_name == "unrecorded_call":
            caller = caller.f_back
        if caller is not None:
            self.compared = (caller.f_code, id(caller)), text_of(left), text_of(right)

    def describe(self, error: BaseException) -> Message:
        described, error = summary(error), unwrapped(error)
        details = vars(error)
        frames: list[Message] = []
        if "example" in details and "test" in details:
            frames = self._example_frame(details["test"], details["example"])
            if "got" in details:
                want, got = details["example"].want, details["got"]
                described.update(expected=bounded(want.strip()), actual=bounded(got.strip()))
            error = details["exc_info"][1] if "exc_info" in details else error
        positions = list(positions_of(error))
        frames += frames_of(positions, self.tree)
        if isinstance(error, SyntaxError) and (file := self.tree.relative(error.filename or "<none>")):
            frames.append({"file": file, "line": error.lineno or 1, "function": "<module>"})
        if isinstance(error, AssertionError) and positions:
            described.update(self._sides(positions, described["message"]))
        self.compared = None
        return {**described, "frames": frames}

    def _example_frame(self, test: Any, example: Any) -> list[Message]:
        file = self.tree.relative(test.filename or "<none>")
        if file is None or test.lineno is None:
            return []
        return [{"file": file, "line": test.lineno + example.lineno + 1, "function": test.name.rpartition(".")[2]}]

    def _sides(self, positions: list[Position], message: str) -> Message:
        frame, line = positions[-1]
        if self.compared and self.compared[0] == (frame.f_code, id(frame)):
            sides = self.compared[1:]
            # The rest explains the difference, which the two sides show in full.
            head, start, rest = message.partition("assert ")
            message = head + start + rest.partition("\n")[0]
        elif plain := plain_sides(frame, line):
            sides = plain
        else:
            calls = [index for index, (frame, _) in enumerate(positions) if is_unittest_equality(frame)]
            if not calls:
                return {}
            first, second = positions[calls[0]][0].f_code.co_varnames[1:3]
            values = positions[calls[0]][0].f_locals
            sides = text_of(values.get(first)), text_of(values.get(second))
            frame, line = positions[calls[0] - 1]
        actual, expected = sides[::-1] if expects_first(linecache.getline(frame.f_code.co_filename, line)) else sides
        return {"message": message, "expected": expected, "actual": actual}


def plain_sides(frame: FrameType, line: int) -> tuple[str, str] | None:
    """Those of an `assert` that nothing has rewritten, as in a helper, if each is a variable or a literal."""
    with contextlib.suppress(SyntaxError, ValueError, KeyError, IndexError, TypeError, Warning):
        statement = ast.parse(linecache.getline(frame.f_code.co_filename, line).strip()).body[0]
        test = statement.test if isinstance(statement, ast.Assert) else None
        if isinstance(test, ast.Compare) and [type(op) for op in test.ops] == [ast.Eq]:
            sides = [test.left, test.comparators[0]]
            left, right = (frame.f_locals[it.id] if isinstance(it, ast.Name) else ast.literal_eval(it) for it in sides)
            return text_of(left), text_of(right)
    return None


def is_unittest_equality(frame: FrameType) -> bool:
    name = frame.f_code.co_name
    ordered = any(word in name for word in ("Not", "Less", "Greater"))
    return "__unittest" in frame.f_globals and name.startswith("assert") and name.endswith("Equal") and not ordered


def expects_first(line: str) -> bool:
    """Whether a comparison is written the other way round, with the expectation on the left."""
    try:
        statement = ast.parse(line.strip()).body[0]
    except (SyntaxError, ValueError, IndexError, Warning):
        return False
    sides: list[ast.expr] = []
    if isinstance(statement, ast.Assert) and isinstance(statement.test, ast.Compare):
        sides = [statement.test.left, *statement.test.comparators]
    elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        sides = statement.value.args
    return len(sides) > 1 and is_expectation(sides[0]) and not is_expectation(sides[1])


def is_expectation(side: ast.expr) -> bool:
    if isinstance(side, ast.Name):
        return side.id.lower().startswith(("expect", "want"))
    return not any(isinstance(node, ast.Name) for node in ast.walk(side))
