"""Takes values apart, copies them, and reduces them to digests.

Invariant: an object of a class written in Python is read and built field by field, so none of its methods has a say.
"""

from __future__ import annotations

import _thread
import contextlib
import copy
import enum
import hashlib
import re
import types
from collections import OrderedDict, defaultdict, deque
from collections.abc import ItemsView, Iterable, KeysView, ValuesView
from typing import Any, NamedTuple

from ..watch import own_members

ATOMS = {type(None), bool, int, float, complex, str, bytes, range, type(...), type(NotImplemented)}
MAPPINGS = (dict, OrderedDict, defaultdict)
COLLECTIONS = (list, tuple, set, frozenset, deque)
PLAIN = (object, types.SimpleNamespace)
LOCKS = {type(_thread.allocate_lock()): _thread.allocate_lock, _thread.RLock: _thread.RLock}
NAMED = (type, types.ModuleType, types.FunctionType, types.CodeType, property, types.MethodDescriptorType)
# The values of these modules never change, and print all that they are.
IMMUTABLE_MODULES = {"datetime", "decimal", "fractions", "ipaddress", "pathlib", "re", "uuid", "zoneinfo"}
HEAP_TYPE = 1 << 9
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+| id='\d+'")
# A longer description is replaced by its hash, so that shared parts do not multiply.
MAX_DESCRIPTION = 200


class Unusable(Exception):
    """A value cannot be copied or compared."""


class Form(enum.Enum):
    IMMUTABLE = enum.auto()
    # A class, function, module, logger or member of an enum: shared, and known by its name.
    NAMED = enum.auto()
    METHOD = enum.auto()
    LOCK = enum.auto()
    MOCK = enum.auto()
    # Nothing but fields and the items of a built-in container.
    COMPOSITE = enum.auto()
    # Some of its state lies in C.
    NATIVE = enum.auto()


class Shape(NamedTuple):
    form: Form
    # The nearest base that is written in C.
    base: Any
    slots: dict[str, Any]
    has_fields: bool


SHAPES: dict[type, Shape] = {}


def shape_of(value: object) -> Shape:
    kind = type(value)
    if kind not in SHAPES:
        base = next(filter(is_native, kind.__mro__))
        members = [member for owner in kind.__mro__ if "__slots__" in vars(owner) for member in vars(owner).values()]
        slots = {member.__name__: member for member in members if type(member) is types.MemberDescriptorType}
        SHAPES[kind] = Shape(form_of(kind, base), base, slots, bool(slots or kind.__dictoffset__))
    return SHAPES[kind]


def is_native(kind: type) -> bool:
    if kind in MAPPINGS or not kind.__flags__ & HEAP_TYPE:
        return True
    return isinstance(vars(kind).get("__new__"), types.BuiltinFunctionType)


def form_of(kind: type, base: type) -> Form:
    names = {owner.__name__ for owner in kind.__mro__}
    modules = {str(owner.__module__).partition(".")[0] for owner in kind.__mro__}
    if "NonCallableMock" in names:
        return Form.MOCK
    if issubclass(kind, (*NAMED, enum.Enum)) or ("logging" in modules and "Logger" in names):
        return Form.NAMED
    if kind in ATOMS or kind is object or kind.__module__ == "typing" or modules & IMMUTABLE_MODULES:
        return Form.IMMUTABLE
    if is_constant_tuple(kind):
        return Form.IMMUTABLE
    if kind in (types.MethodType, types.BuiltinMethodType):
        return Form.METHOD
    if kind in LOCKS:
        return Form.LOCK
    return Form.COMPOSITE if base in (*MAPPINGS, *COLLECTIONS, *PLAIN) else Form.NATIVE


def is_constant_tuple(kind: type) -> bool:
    """A tuple with attributes and a text of its own stands for a member of an enum, and is known by its identity."""
    has_own_text = issubclass(kind, tuple) and kind.__repr__ is not tuple.__repr__
    return has_own_text and bool(kind.__dictoffset__) and not hasattr(kind, "_fields")


def fields_of(value: object) -> dict[str, object]:
    shape = shape_of(value)
    if not shape.has_fields:
        return {}
    fields = own_members(value)
    for name, slot in shape.slots.items():
        with contextlib.suppress(AttributeError):
            fields[name] = slot.__get__(value)
    return fields


def set_field(owner: object, name: str, value: object) -> None:
    slot = shape_of(owner).slots.get(name)
    if slot is None:
        object.__getattribute__(owner, "__dict__")[name] = value
    else:
        slot.__set__(owner, value)


def captured_by(function: types.FunctionType) -> list[object]:
    """The values of a closure's variables."""
    values = []
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):
            values.append(cell.cell_contents)
    return values


def name_of(value: Any) -> str:
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value._name_ or value._value_}"
    for attribute in ("__qualname__", "__name__", "name"):
        name = getattr(value, attribute, None)
        if isinstance(name, str):
            return name
    return type(value).__name__


def empty_like(value: Any) -> Any:
    """A new object of a mutable composite's class, without items or fields."""
    base = shape_of(value).base
    empty = base.__new__(type(value))
    if base is deque:
        deque.__init__(empty, (), value.maxlen)
    elif base is defaultdict:
        defaultdict.__init__(empty, value.default_factory)
    return empty


def fill(container: Any, items: Iterable[Any]) -> None:
    """The items of a mapping are pairs."""
    base = shape_of(container).base
    if base in MAPPINGS:
        for key, item in items:
            base.__setitem__(container, key, item)
    elif base is set:
        set.update(container, items)
    elif base in COLLECTIONS:
        base.extend(container, items)


def items_of(value: object) -> list[Any]:
    base = shape_of(value).base
    if base in MAPPINGS:
        return list(base.items(value))
    return list(base.__iter__(value)) if base in COLLECTIONS else []


def with_items(value: object, items: list[Any]) -> Any:
    """A composite of the same class and fields that holds other items."""
    base = shape_of(value).base
    if base in (tuple, frozenset):
        made = base.__new__(type(value), items)
    else:
        made = empty_like(value)
        fill(made, items)
    for name, field in fields_of(value).items():
        set_field(made, name, field)
    return made


class Copier:
    """Makes one deep copy, in which what was one object is still one."""

    def __init__(self, shared: dict[int, object]) -> None:
        """`shared` has, by their ids, the objects that stand for themselves."""
        self.copies: dict[int, Any] = dict(shared)
        self.functions: list[object] = []

    def copy(self, value: Any) -> Any:
        if type(value) in ATOMS:
            return value
        key = id(value)
        if key not in self.copies:
            self.copies.setdefault(key, self._new(value, key))
        return self.copies[key]

    def _new(self, value: Any, key: int) -> Any:
        form = shape_of(value).form
        if form is Form.COMPOSITE:
            return self._composite(value, key)
        if type(value) is types.MappingProxyType:
            return types.MappingProxyType(self.copy(dict(value)))
        if form is Form.NATIVE:
            return copy.deepcopy(value, self.copies)
        if form is Form.LOCK:
            return LOCKS[type(value)]()
        if form is Form.MOCK:
            raise Unusable
        if type(value) is types.MethodType:
            return types.MethodType(value.__func__, self.copy(value.__self__))
        if form is Form.METHOD and (owner := self.copy(value.__self__)) is not value.__self__:
            return getattr(owner, value.__name__)
        if type(value) is types.FunctionType:
            self.functions.append(value)
        return value

    def _composite(self, value: Any, key: int) -> Any:
        base = shape_of(value).base
        if base in (tuple, frozenset):
            made = base.__new__(type(value), [self.copy(item) for item in items_of(value)])
        else:
            made = self.copies[key] = empty_like(value)
        for name, field in fields_of(value).items():
            set_field(made, name, self.copy(field))
        if base in MAPPINGS:
            fill(made, [(self.copy(name), self.copy(item)) for name, item in items_of(value)])
        elif base in (list, set, deque):
            fill(made, [self.copy(item) for item in items_of(value)])
        return made


def hashed(text: str) -> str:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=10).hexdigest()


class Describer:
    """Writes values as texts that are equal exactly if the values have the same types and structure."""

    def __init__(self, max_objects: int, must_be_copyable: bool = False) -> None:
        self.objects_left = max_objects
        self.must_be_copyable = must_be_copyable
        # Each object is kept beside its text, so that no other takes its id.
        self.known: dict[int, tuple[object, str]] = {}
        self.depth = 0

    def describe(self, value: Any) -> str:
        kind = type(value)
        if kind is int:
            # Python refuses to write a long number in decimal.
            return hex(value)
        if kind is float:
            return repr(value + 0.0)
        if kind in ATOMS:
            return repr(value)
        key = id(value)
        if key in self.known:
            return self.known[key][1]
        self.known[key] = value, f"<cycle {self.depth}>"
        self.depth += 1
        text = f"{kind.__qualname__}({self._content(value)})"
        self.depth -= 1
        if len(text) > MAX_DESCRIPTION:
            text = hashed(text)
        self.known[key] = value, text
        return text

    def _content(self, value: Any) -> str:
        self._count(1)
        form = shape_of(value).form
        if form is Form.COMPOSITE:
            return self._composite(value)
        if form is Form.IMMUTABLE:
            return ADDRESS.sub("", repr(value))
        if form is Form.METHOD:
            return f"{name_of(value)} of {self.describe(value.__self__)}"
        if type(value) is types.FunctionType:
            return name_of(value) + self._closure(value)
        if form is Form.NAMED:
            return name_of(value)
        if form is Form.NATIVE:
            return self._native(value)
        if form is Form.MOCK and self.must_be_copyable:
            raise Unusable
        return ""

    def _composite(self, value: object) -> str:
        base = shape_of(value).base
        items = items_of(value)
        self._count(len(items) // 10)
        if base in MAPPINGS:
            texts = [f"{self.describe(key)}:{self.describe(item)}" for key, item in items]
        else:
            texts = [self.describe(item) for item in items]
        if base in (dict, defaultdict, set, frozenset):
            texts.sort()
        texts += [f"{name}={self.describe(field)}" for name, field in sorted(fields_of(value).items())]
        return ",".join(texts)

    def _closure(self, function: types.FunctionType) -> str:
        """A function is shared, so what it has captured need not be copyable."""
        must_be_copyable = self.must_be_copyable
        self.must_be_copyable = False
        text = self.describe(captured_by(function))
        self.must_be_copyable = must_be_copyable
        return text

    def _native(self, value: Any) -> str:
        if type(value) is types.MappingProxyType:
            return self.describe(dict(value))
        try:
            parts = value.__reduce_ex__(4)
        except Exception:
            if self.must_be_copyable:
                raise Unusable from None
            if isinstance(value, (KeysView, ValuesView, ItemsView, memoryview)):
                return self.describe(list(value))
            return ADDRESS.sub("", repr(value))
        if isinstance(parts, str):
            return parts
        # The fourth and fifth parts are iterators over the items.
        return self.describe([*parts[1:3], *(list(items or ()) for items in parts[3:5])])

    def _count(self, objects: int) -> None:
        self.objects_left -= objects
        if self.objects_left < 0:
            raise Unusable
