"""Varies one value of a call at a time, keeping its type. The same call always gives the same variations."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .values import MAPPINGS, PLAIN, Form, fields_of, fill, items_of, set_field, shape_of, with_items

MAX_DEPTH = 3
MAX_PLACES = 200
# Where among a parameter's own variations the values from other calls come in.
BORROWED_RANK = 3
# How many words and signs of a text are edited.
MAX_PIECES = 12
PIECE = re.compile(r"\d+|[^\W\d]+|\s+|.", re.DOTALL)


class Step(NamedTuple):
    """From a value to its field of this name, or else to its item at this position."""

    field: str | None
    position: int = 0


class Place(NamedTuple):
    parameter: str
    steps: tuple[Step, ...]
    value: Any


class Variation(NamedTuple):
    place: Place
    value: object


class Hints(NamedTuple):
    """Boundary values from the code, and the values that each parameter had in other calls."""

    numbers: list[float]
    strings: list[str]
    borrowed: dict[str, list[object]]
    edits_texts: bool


def variations(arguments: dict[str, object], hints: Hints, may_enter: Callable[[object], bool]) -> list[Variation]:
    """The most telling first: each value's best before any value's second best, and outer values before inner ones."""
    places = list(itertools.islice(places_in(arguments, may_enter), MAX_PLACES))
    numbers = [place.value for place in places if type(place.value) in (int, float)]
    if hints.edits_texts:
        numbers += [len(place.value) for place in places if type(place.value) in (str, list)][:MAX_PIECES]
    ranked: list[tuple[int, Variation]] = []
    for place in places:
        values = alternatives(place.value, hints, numbers) if may_enter(place.value) else []
        if not place.steps:
            borrowed = hints.borrowed.get(place.parameter, [])
            values = [*values[:BORROWED_RANK], *alternate(borrowed, values[BORROWED_RANK:])]
        ranked += [(rank + len(place.steps), Variation(place, value)) for rank, value in enumerate(values)]
    ranked.sort(key=lambda entry: entry[0])
    return [variation for _, variation in ranked]


def reductions(arguments: dict[str, object], may_enter: Callable[[object], bool]) -> Iterator[Variation]:
    """The variations that make a call simpler, the largest steps of each value first."""
    for place in itertools.islice(places_in(arguments, may_enter), MAX_PLACES):
        if may_enter(place.value):
            yield from (Variation(place, value) for value in simpler(place.value))


def simpler(value: Any) -> list[Any]:
    kind = type(value)
    if kind is int:
        return [number for number in dict.fromkeys([0, 1, int(value / 10)]) if len(str(number)) < len(str(value))]
    if kind in (str, bytes):
        return without_a_part(value)
    shape = shape_of(value)
    if shape.form is not Form.COMPOSITE or shape.base in PLAIN or hasattr(kind, "_fields"):
        return []
    return [with_items(value, items) for items in without_a_part(items_of(value))]


def without_a_part(items: Any) -> list[Any]:
    """Without all items, then without each half, each quarter, and so on."""
    shorter: list[object] = []
    size = len(items)
    while size > 0 and len(shorter) < MAX_PLACES:
        shorter += [items[:start] + items[start + size :] for start in range(0, len(items), size)]
        size //= 2
    return shorter


def alternate(first: list[Any], second: list[Any]) -> list[Any]:
    shorter = min(len(first), len(second))
    return [*itertools.chain.from_iterable(zip(first, second)), *first[shorter:], *second[shorter:]]


def places_in(arguments: dict[str, object], may_enter: Callable[[object], bool]) -> Iterator[Place]:
    places = [Place(name, (), value) for name, value in arguments.items()]
    for place in places:
        yield place
        if len(place.steps) < MAX_DEPTH and shape_of(place.value).form is Form.COMPOSITE and may_enter(place.value):
            places += [Place(place.parameter, (*place.steps, step), part) for step, part in parts_of(place.value)]


def parts_of(value: object) -> Iterator[tuple[Step, object]]:
    base = shape_of(value).base
    items = items_of(value)
    # The entries of a mapping and the items of a tuple each have a meaning of their own. Those of a list are alike.
    count = 8 if base in (*MAPPINGS, tuple) else 2
    for position, item in enumerate(items):
        if position < count or position == len(items) - 1:
            yield Step(None, position), item[1] if base in MAPPINGS else item
    for name, field in fields_of(value).items():
        yield Step(name), field


def alternatives(value: Any, hints: Hints, numbers_of_call: list[Any]) -> list[Any]:
    kind = type(value)
    if kind is bool:
        return [not value]
    if kind in (int, float):
        return others(value, numbers_near(value, hints.numbers, numbers_of_call))
    if kind is str:
        edited = edited_texts(value, hints) if hints.edits_texts else []
        return others(value, alternate(texts_near(value, hints.strings, " ", "a"), edited))
    if kind is bytes:
        near = texts_near(value, [text.encode("utf-8", "replace") for text in hints.strings], b" ", b"a")
        edited = edited_texts(value.decode("utf-8", "replace"), hints) if hints.edits_texts else []
        return others(value, alternate(near, [text.encode("utf-8", "replace") for text in edited]))
    shape = shape_of(value)
    is_record = shape.base in PLAIN or hasattr(kind, "_fields")
    if shape.form is not Form.COMPOSITE or is_record:
        return []
    items = items_of(value)
    choices = selections(items)
    if shape.base in MAPPINGS and items and type(items[-1][0]) is str:
        # A repeated key would leave a mapping as large as it is.
        key, item = items[-1]
        choices.insert(1, [*items, (key + "2", item)])
    return [with_items(value, chosen) for chosen in choices]


def others(value: object, candidates: list[Any]) -> list[Any]:
    return [candidate for candidate in dict.fromkeys(candidates) if candidate != value]


def numbers_near(value: float, boundaries: list[float], numbers_of_call: list[Any]) -> list[Any]:
    marks = [mark for mark in [*boundaries, *numbers_of_call] if abs(mark) < 1e300]
    if type(value) is int:
        marks = [math.floor(mark) for mark in marks]
    around_marks = [*marks, *(mark + step for mark in marks for step in (1, -1))]
    ordinary = [value + 1, value - 1, 0, 1, -value, 2, value * 2]
    return [type(value)(number) for number in alternate(ordinary, around_marks)]


def texts_near(value: Any, boundaries: list[Any], blank: Any, letter: Any) -> list[Any]:
    ordinary = [value[:0], value[:-1], value[1:], value[:1] or letter, value.upper(), value.lower()]
    return alternate([*ordinary, blank + value + blank, value * 2], boundaries)


def edited_texts(value: str, hints: Hints) -> list[str]:
    """With something put at an end, and with one word or sign dropped, doubled or replaced."""
    additions = [*hints.strings, " ", "\n", "0", "\u00e9"]
    at_ends = [text for addition in additions for text in (value + addition, addition + value)]
    pieces = list(PIECE.finditer(value))
    by_piece = []
    for piece in pieces[:: len(pieces) // MAX_PIECES + 1]:
        text = piece.group()
        others_of_its_sort = [text.swapcase(), *hints.strings]
        if text.isascii() and text.isdigit():
            others_of_its_sort = [str(number) for number in numbers_near(int(text[:18]), hints.numbers, [])]
        replacements = ["", text * 2, *others_of_its_sort]
        by_piece.append([value[: piece.start()] + new + value[piece.end() :] for new in replacements])
    inside = [text for texts in itertools.zip_longest(*by_piece) for text in texts if text is not None]
    return alternate(at_ends, inside)


def selections(items: list[Any]) -> list[list[Any]]:
    if not items:
        return []
    if len(items) == 1:
        return [[], items * 2]
    return [[], items[:1], items[:-1], items[::-1], [*items, items[-1]], items[1:]]


def owners_of_fields(root: Any, steps: tuple[Step, ...]) -> Iterator[object]:
    """The objects on the way whose fields the steps enter."""
    for step in steps:
        if step.field is not None:
            yield root
        root = next(part for own, part in parts_of(root) if own == step)


def replaced(owner: Any, steps: tuple[Step, ...], value: object) -> object:
    """`owner` with `value` at the end of the steps. What is mutable is altered in place, so that its aliases follow."""
    if not steps:
        return value
    step = steps[0]
    if step.field is not None:
        set_field(owner, step.field, replaced(fields_of(owner)[step.field], steps[1:], value))
        return owner
    base = shape_of(owner).base
    items = items_of(owner)
    if base in MAPPINGS:
        key, item = items[step.position]
        items[step.position] = key, replaced(item, steps[1:], value)
    else:
        items[step.position] = replaced(items[step.position], steps[1:], value)
    if base in (tuple, frozenset):
        return with_items(owner, items)
    base.clear(owner)
    fill(owner, items)
    return owner
