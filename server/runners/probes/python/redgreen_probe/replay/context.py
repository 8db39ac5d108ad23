"""Lets one snapshot replay later calls too, which is much cheaper than a fork for each.

That takes a call whose arguments can be pickled, and surroundings that have not changed since the snapshot.
"""

from __future__ import annotations

import builtins
import io
import os
import pickle
import warnings
from types import FrameType, ModuleType
from typing import Any

from ..state import Objects, flatten
from ..tree import Tree, namespace_of
from .values import PLAIN, Form, Unusable, is_constant_tuple, shape_of

MAX_OBJECTS = 5000
# This variable differs in every test.
RUNNING_TEST = b"PYTEST_CURRENT_TEST"


class Surroundings:
    """All that the function's module holds, and the names in the modules near it, where tests put their mocks."""

    def __init__(self, tree: Tree, module: dict[str, Any]) -> None:
        self.objects = Objects(tree, [module], {id(vars(builtins))}, MAX_OBJECTS)
        own = [module, *map(namespace_of, tree.modules().values())]
        imported = {id(it): namespace_of(it) for names in own for it in names.values() if type(it) is ModuleType}
        # A runner gives each test new filters.
        imported.pop(id(warnings), None)
        self.views = [names.values() for names in [*own, *imported.values(), vars(builtins)]]
        self.variables = getattr(os.environ, "_data", {})

    def read(self, frame: FrameType, captured: list[object]) -> list[object]:
        """While nothing changes, this gives the very same objects."""
        variables = [value for name, value in self.variables.items() if name != RUNNING_TEST]
        return [frame.f_code, *captured, *self.objects.flat(), *flatten(self.views), *variables]


def singletons_of(module: dict[str, Any]) -> dict[int, object]:
    """The instances among a module's globals, by their ids. Code tells them apart by identity, so none is copied."""
    shapes = [(value, shape_of(value)) for value in module.values()]
    return {
        id(it): it for it, shape in shapes if shape.base in PLAIN and shape.form in (Form.COMPOSITE, Form.IMMUTABLE)
    }


def pack(value: object, singletons: dict[int, object]) -> str:
    """A text that any fork with the same singletons can unpack."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: object) -> int | None:
            if id(part) in singletons:
                return id(part)
            if type(part) is object or is_constant_tuple(type(part)):
                raise Unusable
            return None

    data = io.BytesIO()
    Pickler(data).dump(value)
    return data.getvalue().hex()


def unpack(text: str, singletons: dict[int, object]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, key: int) -> object:
            return singletons[key]

    return Unpickler(io.BytesIO(bytes.fromhex(text))).load()
