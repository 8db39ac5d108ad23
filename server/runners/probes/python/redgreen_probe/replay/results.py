"""Makes a call to its end, and says how it ended."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import opcode
import sys
from collections.abc import AsyncIterator, Awaitable, Iterator
from types import FunctionType
from typing import Any, NamedTuple

from ..tree import Tree
from ..wire import Message
from .limits import Hang, Refused
from .printer import Printer
from .values import ATOMS

MAX_ITEMS = 100
MAX_TEXT = 200
RAISE = opcode.opmap["RAISE_VARARGS"]
HANG: Message = {"kind": "hang", "text": "", "is_source": False, "digest": "hang", "changed": None}


class End(NamedTuple):
    value: object = None
    error: BaseException | None = None
    # The value is the list of what an iterator gave, up to its error if it had one.
    is_drained: bool = False
    is_awaited: bool = False


class Caller:
    def __init__(self) -> None:
        self.loop: Any = None

    def call(self, function: FunctionType, positional: list[Any], keywords: dict[str, Any]) -> End:
        items: list[object] = []
        try:
            value = function(*positional, **keywords)
            if type(value) in ATOMS:
                return End(value)
            is_awaited = inspect.isawaitable(value)
            if is_awaited:
                value = self._await(value)
            elif is_future(value):
                is_awaited = True
                value = value.result()
            if isinstance(value, AsyncIterator):
                self._await(drain(value, items))
            elif isinstance(value, Iterator):
                items.extend(itertools.islice(value, MAX_ITEMS))
            else:
                return End(value, is_awaited=is_awaited)
            return End(items, is_drained=True)
        except (Hang, Refused):
            # The loop may have been stopped at any point.
            self.loop = None
            raise
        except BaseException as error:
            return End(items, error)

    def _await(self, awaitable: Awaitable[Any]) -> Any:
        asyncio = sys.modules.get("asyncio") or __import__("asyncio")
        if self.loop is None:
            # The call may have been recorded inside the test's own loop, which does not run in this process.
            asyncio._set_running_loop(None)
            self.loop = asyncio.SelectorEventLoop()
            asyncio.set_event_loop(self.loop)
        return self.loop.run_until_complete(awaitable)


def is_future(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("concurrent.futures"), "Future", ()))


async def drain(iterator: AsyncIterator[object], items: list[object]) -> None:
    with contextlib.suppress(StopAsyncIteration):
        while len(items) < MAX_ITEMS:
            items.append(await iterator.__anext__())


def is_deliberate(error: BaseException, tree: Tree) -> bool:
    """Whether the error began at a `raise` or `assert` in the tree."""
    entry = error.__traceback__
    while entry is not None and entry.tb_next is not None:
        entry = entry.tb_next
    if entry is None:
        return False
    code = entry.tb_frame.f_code
    return tree.relative(code.co_filename) is not None and code.co_code[entry.tb_lasti] == RAISE


def result_of(end: End, digest: str, changed: dict[str, object], tree: Tree) -> Message:
    """`changed` has the arguments that the call has altered."""
    printer = Printer(MAX_TEXT)
    changes = printer.finish(", ".join(f"{name} = {printer.show(value)}" for name, value in changed.items()))
    result: Message = {"digest": digest, "changed": changes or None}
    if end.error is not None:
        raised = is_deliberate(end.error, tree)
        return {**result, "kind": "error", "text": type(end.error).__name__, "is_source": False, "raised": raised}
    printer = Printer(MAX_TEXT)
    text = printer.finish(printer.show(end.value))
    is_source = printer.is_source and not end.is_drained and not end.is_awaited
    return {**result, "kind": "value", "text": text, "is_source": is_source}
