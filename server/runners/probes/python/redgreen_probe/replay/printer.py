"""Writes values for a person to read, and knows when the text is also a literal for the value."""

from __future__ import annotations

import contextlib
import math
from typing import Any

from .values import ADDRESS, MAPPINGS, PLAIN, Form, fields_of, items_of, name_of, shape_of

BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", dict: "{}"}
LITERALS = (type(None), bool, int, float, str, bytes)
MAX_DEPTH = 8


class Printer:
    """Writes one text, which may hold several values."""

    def __init__(self, max_length: int) -> None:
        self.max_length = max_length
        self.room = max_length
        self.is_source = True
        self.seen: set[int] = set()

    def finish(self, text: str) -> str:
        if len(text) <= self.max_length:
            return text
        self.is_source = False
        return text[: self.max_length - 3] + "..."

    def show(self, value: Any, depth: int = 0) -> str:
        if self.room < 0 or depth > MAX_DEPTH:
            self.is_source = False
            return "..."
        if type(value) in LITERALS:
            return self._counted(self._literal(value))
        if type(value) in BRACKETS:
            return self._container(value, depth)
        self.is_source = False
        return self._object(value, depth)

    def _counted(self, text: str) -> str:
        self.room -= len(text)
        return text

    def _literal(self, value: Any) -> str:
        if isinstance(value, float) and not math.isfinite(value):
            self.is_source = False
        if isinstance(value, int) and value.bit_length() > 4 * self.max_length:
            self.is_source = False
            return f"<int of {value.bit_length()} bits>"
        return repr(value[: self.max_length] if isinstance(value, (str, bytes)) else value)

    def _container(self, value: Any, depth: int) -> str:
        kind = type(value)
        # Two literals would make two objects.
        if kind is not tuple and id(value) in self.seen:
            self.is_source = False
        self.seen.add(id(value))
        if kind is set and not value:
            return self._counted("set()")
        self.room -= 2
        texts = self._items(value, depth)
        comma = "," if kind is tuple and len(value) == 1 else ""
        opening, closing = BRACKETS[kind][0], BRACKETS[kind][1]
        return f"{opening}{', '.join(sorted(texts) if kind is set else texts)}{comma}{closing}"

    def _items(self, value: object, depth: int) -> list[str]:
        is_mapping = shape_of(value).base in MAPPINGS
        texts: list[str] = []
        for item in items_of(value):
            if self.room < 0:
                self.is_source = False
                return [*texts, "..."]
            if is_mapping:
                texts.append(f"{self.show(item[0], depth + 1)}: {self.show(item[1], depth + 1)}")
            else:
                texts.append(self.show(item, depth + 1))
        return texts

    def _object(self, value: Any, depth: int) -> str:
        shape = shape_of(value)
        kind: Any = type(value)
        if shape.form in (Form.NAMED, Form.METHOD):
            return self._counted(name_of(value).rpartition("<locals>.")[2])
        if shape.form is not Form.COMPOSITE or kind.__repr__ is not object.__repr__:
            # An object whose constructor has not ended may lack what its `__repr__` reads.
            with contextlib.suppress(Exception):
                text = ADDRESS.sub("", repr(value))
                # A text that does not name the class would pass for a value of another.
                if shape.form is not Form.COMPOSITE or kind.__name__ in text:
                    return self._counted(text)
        self.room -= len(kind.__name__)
        texts = [] if shape.base in PLAIN else self._items(value, depth)
        texts += [f"{name}={self.show(field, depth + 1)}" for name, field in fields_of(value).items()]
        return f"{kind.__name__}({', '.join(texts)})"
