"""Proves that a loop will never end, so that its test need not wait out its time limit.

Invariant: no slow test is taken for a stuck one. A loop counts only if it calls nothing, reads and writes only its own
local variables, and is seen again and again at one instruction with the same plain values in all of them.
"""

from __future__ import annotations

import dis
import sys
from functools import lru_cache
from types import CodeType, FrameType
from typing import cast

# The starts of the names of the instructions that depend on local variables alone, and change nothing else.
PURE = (
    *("LOAD_FAST", "STORE_FAST", "LOAD_CONST", "LOAD_SMALL_INT", "LOAD_COMMON_CONSTANT"),
    *("BINARY_", "INPLACE_", "UNARY_", "COMPARE_OP", "IS_OP", "CONTAINS_OP", "TO_BOOL"),
    *("JUMP", "POP_JUMP", "POP_TOP", "RETURN_", "BUILD_TUPLE", "UNPACK_SEQUENCE"),
    *("COPY", "SWAP", "DUP_TOP", "ROT_", "NOP", "NOT_TAKEN", "EXTENDED_ARG"),
)
PLAIN = (bool, int, float, str, bytes, type(None))
MAX_ITEMS = 10_000
SIGHTINGS = 3
# So many states are remembered, of a loop that does get on.
MAX_STATES = 64


class StuckLoops:
    """Looks at a running test now and then."""

    def __init__(self) -> None:
        self.frame: FrameType | None = None
        self.seen: dict[tuple[int, object], int] = {}

    def is_stuck(self, frame: FrameType | None) -> bool:
        # Another thread could change a list that the loop reads.
        if frame is None or len(sys._current_frames()) > 1:
            return False
        names = variables_of_pure_loop(frame.f_code, frame.f_lasti)
        if names is None:
            return False
        values = frame.f_locals
        state = frozen([values.get(name) for name in names])
        if state is None:
            return False
        if frame is not self.frame or len(self.seen) > MAX_STATES:
            self.frame = frame
            self.seen.clear()
        key = (frame.f_lasti, state)
        self.seen[key] = self.seen.get(key, 0) + 1
        return self.seen[key] >= SIGHTINGS


@lru_cache(maxsize=256)
def variables_of_pure_loop(code: CodeType, offset: int) -> list[str] | None:
    """Of the outermost loop around an instruction, as one that is left and entered again proves nothing."""
    instructions = list(dis.get_instructions(code))
    jumps = {*dis.hasjrel, *dis.hasjabs}
    loops = [(it.argval, it.offset) for it in instructions if it.opcode in jumps and it.argval <= it.offset]
    first = last = offset
    is_in_loop = False
    for _ in loops:
        for start, end in loops:
            if start <= last and first <= end:
                first, last, is_in_loop = min(first, start), max(last, end), True
    body = [it for it in instructions if first <= it.offset <= last]
    if not is_in_loop or not all(it.opname.startswith(PURE) for it in body):
        return None
    names: set[str] = set()
    for instruction in body:
        if "_FAST" in instruction.opname:
            names.update([instruction.argval] if isinstance(instruction.argval, str) else instruction.argval)
    return sorted(names)


def frozen(values: list[object]) -> object | None:
    """A copy that can be compared. `None` if a value could run code of its own, or change by itself."""
    copies: list[object] = []
    for value in values:
        items = cast("list[object]", value) if type(value) in (list, tuple) else [value]
        if len(items) > MAX_ITEMS or not all(type(item) in PLAIN for item in items):
            return None
        copies.append((type(value), *((type(item), item) for item in items)))
    return tuple(copies)
