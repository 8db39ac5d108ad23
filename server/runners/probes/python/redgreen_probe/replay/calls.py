"""One call of the recorded function: its arguments, how to make it again, and how a person would write it."""

from __future__ import annotations

import inspect
import keyword
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from ..source import KINDS
from ..state import CACHE
from .files import Target
from .printer import Printer
from .values import Describer, hashed

MAX_CALL_TEXT = 300
MAX_INPUT_OBJECTS = 5000


class Call(NamedTuple):
    """A call as a test is making it."""

    code: CodeType
    arguments: dict[str, Any]
    # The values of a closure's variables.
    captured: list[object]
    singletons: dict[int, object]


class Input(NamedTuple):
    arguments: dict[str, Any]
    # The parameters that hold their defaults. They are not passed, so that a version's own defaults apply.
    omitted: frozenset[str]


def parameters_of(code: CodeType) -> tuple[str, ...]:
    starred = bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred]


def key_of(arguments: dict[str, Any], captured: list[object]) -> str:
    """Equal for equal inputs. Raises `Unusable` for one that cannot be copied."""
    describer = Describer(MAX_INPUT_OBJECTS, must_be_copyable=True)
    text = ",".join(map(describer.describe, arguments.values()))
    describer.must_be_copyable = False
    return hashed(text + describer.describe(captured))


class Signature:
    def __init__(self, function: FunctionType, target: Target) -> None:
        code = function.__code__
        self.function = function
        self.target = target
        self.name = target.node.name
        self.positional = code.co_varnames[: code.co_argcount]
        self.keywords = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
        starred = list(parameters_of(code)[code.co_argcount + code.co_kwonlyargcount :])
        self.rest = starred.pop(0) if code.co_flags & inspect.CO_VARARGS else None
        self.options = starred[0] if starred else None
        defaults = dict(zip(self.positional[::-1], (function.__defaults__ or ())[::-1]))
        self.required = max(len(self.positional) - len(defaults), code.co_posonlyargcount)
        self.defaults = {**defaults, **(function.__kwdefaults__ or {})}
        is_method = target.owner is not None and "staticmethod" not in target.decorators
        self.receiver = self.positional[0] if is_method and self.positional else None
        self.is_constructor = self.receiver is not None and self.name == "__init__"
        self.is_plain = not code.co_flags & KINDS

    def input_of(self, arguments: dict[str, Any], ids: dict[str, int]) -> Input:
        """`ids` are those that the arguments had in the test's process."""
        return Input(arguments, frozenset(name for name, value in self.defaults.items() if ids[name] == id(value)))

    def spread(self, given: Input) -> tuple[list[Any], dict[str, Any]]:
        """The positional arguments and the keywords."""
        arguments = given.arguments
        rest = arguments[self.rest] if self.rest else ()
        count = len(self.positional) if rest else self.required
        named = [name for name in (*self.positional[count:], *self.keywords) if name not in given.omitted]
        keywords = {name: arguments[name] for name in named}
        if self.options:
            keywords.update(arguments[self.options])
        return [*(arguments[name] for name in self.positional[:count]), *rest], keywords

    def write(self, given: Input) -> tuple[str, bool]:
        """The call's text, and whether that is source for this very call."""
        positional, keywords = self.spread(given)
        printer = Printer(MAX_CALL_TEXT)
        receiver = positional.pop(0) if self.receiver and positional else None
        texts = [printer.show(value) for value in positional]
        for name, value in keywords.items():
            texts.append(f"{name}={printer.show(value)}" if is_name(name) else f"**{printer.show({name: value})}")
        text = printer.finish(self._text(receiver, ", ".join(texts)))
        return text, printer.is_source and self.is_plain and self._is_reached_by_name(receiver)

    def _text(self, receiver: object, arguments: str) -> str:
        if self.receiver is None:
            return f"{self.target.owner}.{self.name}({arguments})" if self.target.owner else f"{self.name}({arguments})"
        if self.is_constructor:
            return f"{type(receiver).__name__}({arguments})"
        printer = Printer(MAX_CALL_TEXT * 2 // 3)
        member = f"{printer.finish(printer.show(receiver))}.{self.name}"
        if "setter" in self.target.decorators:
            return f"{member} = {arguments}"
        if any(decorator.endswith("property") for decorator in self.target.decorators):
            return member
        return f"{member}({arguments})"

    def _is_reached_by_name(self, receiver: object) -> bool:
        """Whether the name in the text leads to the function, past no decorator that could alter the call."""
        found = self.function.__globals__.get(self.target.owner or self.name)
        if self.target.owner:
            if not isinstance(found, type) or (self.receiver and receiver is not found):
                return False
            found = getattr(vars(found).get(self.name), "__func__", None)
        if type(found) is CACHE:
            found = vars(found).get("__wrapped__")
        return found is self.function


def is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier() and not keyword.iskeyword(text)
