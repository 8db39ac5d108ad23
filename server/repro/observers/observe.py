"""Runs a report's statements one at a time and tells what each gave.

It runs inside a scratch test, whose failure messages carry the answer back in parts.
"""

import ast
import base64
import collections.abc
import inspect
import itertools
import json
import signal
import sys
import types
from typing import Any, Optional

Record = dict[str, Any]

MAX_TEXT = 3000
MAX_OBJECTS = 2000
SHAPES: list[tuple[str, Any]] = [
    ("none", type(None)),
    ("bool", bool),
    ("int", int),
    ("float", float),
    ("text", str),
    ("list", (list, tuple)),
    ("collection", (dict, set, frozenset, bytes)),
    ("iterator", collections.abc.Iterator),
    ("callable", (type, types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.ModuleType)),
]
answers: list[str] = []


class Timeout(BaseException):
    """Not an `Exception`, so that the code under test does not swallow it."""


def on_alarm(_number: int, _frame: object) -> None:
    raise Timeout("did not end")


def describe_error(error: BaseException) -> Record:
    kinds = [kind.__name__ for kind in type(error).__mro__]
    return {"kinds": kinds, "message": str(error)[:500]}


def describe(value: object) -> Record:
    fallback = "opaque" if type(value).__eq__ is object.__eq__ else "object"
    shape = next((name for name, kinds in SHAPES if isinstance(value, kinds)), fallback)
    return {"shape": shape, "class": type(value).__name__}


def state(value: object, seen: set[int]) -> object:
    """Something that compares unequal once `value` has changed, and always where its state cannot be read."""
    if isinstance(value, (type(None), int, float, str, bytes)) or describe(value)["shape"] == "callable":
        return value
    if id(value) in seen:
        return id(value)
    seen.add(id(value))
    if len(seen) > MAX_OBJECTS:
        return object()
    parts = list(getattr(value, "__dict__", {}).items())
    if isinstance(value, dict):
        parts.extend(dict.items(value))
    elif isinstance(value, (list, tuple, set, frozenset)):
        parts.extend(enumerate(value))
    elif not hasattr(value, "__dict__") and describe(value)["shape"] != "object":
        return object()
    elif not parts:
        return repr(value)
    return [(state(key, seen), state(part, seen)) for key, part in parts]


class Session:
    def __init__(self, given: Record, seconds: float) -> None:
        # A real module lets the snippet's classes be pickled and inspected.
        module = sys.modules["reported"] = types.ModuleType("reported")
        self.names = vars(module)
        self.names.update((name, value) for name, value in given.items() if not name.startswith("__"))
        self.seconds = seconds
        self.loop: Any = None

    def run(self, code: str, mode: str) -> Any:
        flags = getattr(ast, "PyCF_ALLOW_TOP_LEVEL_AWAIT", 0)
        compiled = compile(code if mode == "exec" else f"({code})", "<report>", mode, flags, dont_inherit=True)
        result = eval(compiled, self.names)
        if compiled.co_flags & inspect.CO_COROUTINE:
            self.loop = self.loop or __import__("asyncio").new_event_loop()
            return self.loop.run_until_complete(result)
        return result

    def load(self, statement: str) -> Optional[Record]:
        try:
            self.run(statement, "exec")
        except Exception as error:
            return describe_error(error)
        return None

    def states(self, variables: list[str]) -> Record:
        def read(value: object) -> object:
            # A closure or a bound method, such as a memoised function, keeps its state out of sight.
            hides = isinstance(value, types.MethodType) or (inspect.isfunction(value) and value.__closure__)
            return object() if hides else state(value, set())

        return {name: read(self.names[name]) for name in variables if name in self.names}

    def step(self, step: Record, variables: list[str]) -> Record:
        record: Record = {}
        value = None
        before = self.states(variables)
        signal.setitimer(signal.ITIMER_REAL, self.seconds)
        try:
            self.run(step["code"], "exec")
            if step["value"]:
                value = self.run(step["value"], "eval")
                record = describe(value)
                if record["shape"] == "iterator" and not step["code"] and not step["value"].isidentifier():
                    value = list(itertools.islice(value, 200))
                record["repr"], record["text"] = repr(value)[:MAX_TEXT], str(value)[:MAX_TEXT]
                record["truthy"] = record["shape"] == "opaque" or self.holds(lambda: value)
        except BaseException as error:
            record = {"error": describe_error(error)}
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        after = self.states(variables)
        record["changed"] = [name for name in before if before[name] != after.get(name)]
        record["values"] = [it for it in (self.compare(value, *pair) for pair in step["values"]) if it]
        return record

    @staticmethod
    def holds(condition: Any) -> bool:
        try:
            return bool(condition())
        except Exception:
            return False

    def compare(self, value: object, claim: int, code: str) -> Optional[Record]:
        try:
            other = self.run(code, "eval")
        except Exception:
            return None
        return {"claim": claim, "equal": self.holds(lambda: value == other), **describe(other)}


def observe(plan: Record, given: Record) -> str:
    session = Session(given, plan["seconds"])
    imports = [session.load(statement) for statement in plan["imports"]]
    handler = signal.signal(signal.SIGALRM, on_alarm)
    try:
        steps = [session.step(step, plan["variables"]) for step in plan["steps"]]
    finally:
        signal.signal(signal.SIGALRM, handler)
    text = json.dumps({"imports": imports, "steps": steps}, ensure_ascii=False)
    return base64.b64encode(text.encode("utf-8", "replace")).decode()


def answer(part: int, plan_text: str, given: Record) -> str:
    """The message that test number `part` fails with; empty if the answer has fewer parts."""
    plan = json.loads(plan_text)
    if not answers:
        answers.append(observe(plan, given))
    text = answers[0][part * plan["part"] :][: plan["part"]]
    return text and f"<<{part}:{text}>>"
