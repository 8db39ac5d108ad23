"""Remembers everything mutable that the project's modules can reach, and puts it back in place after a trial.

Invariant: looking for changes runs no project code. It compares, by identity, the flat list of what the remembered
objects hold, so an untouched state costs a few calls into C. What cannot be put back is reported instead.
"""

from __future__ import annotations

import _thread
import functools
import gc
import io
import itertools
import operator
import os
import random
import sys
import types
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from typing import Any

from .tree import Tree, file_of, namespace_of
from .wire import Real

# Past this many objects a fork is cheaper than a comparison.
MAX_OBJECTS = 300_000
MAX_BUFFER = 1 << 20
ATOMS = {str, bytes, int, float, complex, bool, type(None), range, types.CodeType}
OPAQUE = (types.ModuleType, types.FrameType, types.TracebackType, types.GetSetDescriptorType)
# The runner's objects change with every test, and so do the caches of loggers and abstract classes.
FOREIGN = {"_pytest", "pytest", "pluggy", "logging", "_abc", __package__}
CACHE = type(functools.lru_cache(print))
LOCKS = (type(_thread.allocate_lock()), _thread.RLock)
flatten = itertools.chain.from_iterable


def same(now: list[Any], before: list[Any]) -> bool:
    return len(now) == len(before) and all(map(operator.is_, now, before))


class Mapping:
    """A dictionary, or the namespace of a class."""

    def __init__(self, members: dict[Any, Any], owner: type | None = None) -> None:
        self.members = members
        self.owner = owner
        self.base: Any = OrderedDict if issubclass(type(members), OrderedDict) else dict
        self.views: list[Iterable[object]] = [self.base.keys(members), dict.values(members)]
        self.before = list(flatten(self.views))
        self.pairs = list(self.base.items(members))

    def restore(self) -> bool:
        """Whether anything had changed."""
        if same(list(flatten(self.views)), self.before):
            return False
        if self.owner is None:
            self.base.clear(self.members)
            for key, value in self.pairs:
                self.base.__setitem__(self.members, key, value)
            return True
        # Through the class, so that Python's caches of its attributes follow.
        for name in self.members.keys() - dict(self.pairs).keys():
            type.__delattr__(self.owner, name)
        for name, value in self.pairs:
            if self.members.get(name, self) is not value:
                type.__setattr__(self.owner, name, value)
        return True


class Holder:
    """Any other object whose references can change. `put_back` is None if they cannot be set."""

    def __init__(self, value: object, put_back: Callable[[], None] | None) -> None:
        self.value = value
        self.put_back = put_back
        self.before = gc.get_referents(value)

    def restore(self) -> bool:
        if same(gc.get_referents(self.value), self.before):
            return False
        if self.put_back is None:
            raise TypeError("cannot be put back")
        self.put_back()
        return True


def refill(value: Any, base: Any) -> Callable[[], None]:
    items = list(base.__iter__(value))

    def put_back() -> None:
        base.clear(value)
        (base.update if base is set else base.extend)(value, items)

    return put_back


def reset(value: object, fields: list[Any]) -> Callable[[], None]:
    """For slots and cells, which may be empty."""

    def read(field: Any) -> list[object]:
        try:
            return [field.__get__(value)]
        except (AttributeError, ValueError):
            return []

    saved = [(field, read(field)) for field in fields]

    def put_back() -> None:
        for field, content in saved:
            if content:
                field.__set__(value, content[0])
            elif read(field):
                field.__delete__(value)

    return put_back


def gauge_of(value: Any) -> Callable[[], object] | None:
    """For an object whose state lies in C, a function whose result changes when the object does."""
    kind = type(value)
    if kind is itertools.count or kind in LOCKS:
        return functools.partial(repr, value)
    if kind is types.GeneratorType:
        return lambda: value.gi_frame and (value.gi_frame.f_lasti, [*map(id, value.gi_frame.f_locals.values())])
    if kind in (io.StringIO, io.BytesIO):
        return lambda: value.closed or (value.tell(), value.getvalue())
    if issubclass(kind, random.Random) and not issubclass(kind, random.SystemRandom):
        return functools.partial(random.Random.getstate, value)
    if kind.__module__ == "sqlite3" and kind.__name__ == "Connection":
        return lambda: value.total_changes
    if isinstance(getattr(kind, "__length_hint__", None), types.MethodDescriptorType):
        return functools.partial(operator.length_hint, value)
    if kind.__name__ in ("bytearray", "array", "ndarray"):
        return lambda: memoryview(value).nbytes > MAX_BUFFER or memoryview(value).tobytes()
    return None


def reading(gauge: Callable[[], object]) -> object:
    try:
        return gauge()
    except Exception as error:
        return type(error)


def is_own(tree: Tree, value: object) -> bool:
    kind: Any = value if issubclass(type(value), type) else type(value)
    return tree.relative(file_of(sys.modules.get(str(kind.__module__)))) is not None


class Objects:
    """What can be reached from `roots`, other than through the objects whose ids are in `foreign`."""

    def __init__(self, tree: Tree, roots: list[object], foreign: set[int], limit: int) -> None:
        self.tree = tree
        self.mappings: list[Mapping] = []
        self.holders: list[Holder] = []
        self.gauges: list[Callable[[], object]] = []
        self.caches: list[Any] = []
        # What earlier trials changed, and so the next is likely to.
        self.suspects: list[Mapping | Holder] = []
        self.complete = self._walk(roots, foreign, len(foreign) + limit)
        self.views = [view for mapping in self.mappings if mapping.before for view in mapping.views]
        # Every function has such a dictionary, and asking for its size is much quicker than going through it.
        self.empty = [mapping.members for mapping in self.mappings if not mapping.before]
        self.values = [holder.value for holder in self.holders]
        self.before = self.flat()

    def put_back(self) -> bool:
        """Whether that was possible."""
        try:
            self.clear_caches()
            for suspect in self.suspects:
                suspect.restore()
            if any(map(dict.__len__, self.empty)) or not same(self.flat(), self.before):
                parts: list[Mapping | Holder] = [*self.mappings, *self.holders]
                self.suspects += [part for part in parts if part.restore() and part not in self.suspects]
                # The order of a set or of a class's names may differ from what it was.
                self.before = self.flat()
        except Exception:
            return False
        return True

    def flat(self) -> list[object]:
        flat = gc.get_referents(*self.values)
        flat.extend(flatten(self.views))
        return flat

    def clear_caches(self) -> None:
        for cache in self.caches:
            cache.cache_clear()

    def _walk(self, pending: list[object], seen: set[int], limit: int) -> bool:
        while pending and len(seen) < limit:
            value = pending.pop()
            if type(value) not in ATOMS and id(value) not in seen:
                seen.add(id(value))
                pending += self._remember(value)
        return not pending

    def _remember(self, value: Any) -> list[object]:
        """Returns what the object leads to."""
        kind = type(value)
        if issubclass(kind, OPAQUE) or str(kind.__module__).partition(".")[0] in FOREIGN:
            return []
        if issubclass(kind, type):
            if not is_own(self.tree, value):
                return []
            members = gc.get_referents(type.__dict__["__dict__"].__get__(value))[0]
            self.mappings.append(Mapping(members, value))
            return [*members.values(), *value.__bases__]
        if kind is types.FunctionType:
            return [value.__dict__, value.__defaults__, value.__kwdefaults__, value.__closure__]
        if kind is CACHE:
            self.caches.append(value)
            return [value.__dict__]

        members = None
        if kind.__dictoffset__ or kind is _thread._local:
            # Before its references are noted, as Python makes the dictionary on demand.
            members = reading(
                lambda: vars(value) if kind is _thread._local else object.__getattribute__(value, "__dict__")
            )
        sequence = next((base for base in (list, set, deque) if issubclass(kind, base)), None)
        slots = [field for base in kind.__mro__ if "__slots__" in vars(base) for field in vars(base).values()]
        slots = [field for field in slots if type(field) is types.MemberDescriptorType]
        gauge = gauge_of(value)
        if issubclass(kind, dict):
            self.mappings.append(Mapping(value))
            return [members, *dict.values(value), *dict.keys(value)]
        if sequence:
            self.holders.append(Holder(value, refill(value, sequence)))
        elif kind is types.CellType:
            self.holders.append(Holder(value, reset(value, [vars(kind)["cell_contents"]])))
        elif slots:
            self.holders.append(Holder(value, reset(value, slots)))
        elif gauge:
            self.gauges.append(gauge)
        elif isinstance(getattr(kind, "__next__", None), types.WrapperDescriptorType) and members is None:
            self.holders.append(Holder(value, None))
        return [members, *gc.get_referents(value)]


class State(Objects):
    """All that the tree's modules and `roots` can reach, and the settings of the process."""

    def __init__(self, tree: Tree, roots: Iterable[object]) -> None:
        own = tree.modules()
        others = [namespace_of(module) for name, module in list(sys.modules.items()) if name not in own]
        namespaces = [namespace_of(module) for module in own.values()]
        # What other modules hold is theirs: putting back a part of it could leave them inconsistent.
        foreign = {id(value) for namespace in others for value in [namespace, *namespace.values()]} - {id(sys.path)}
        foreign -= {id(value) for namespace in namespaces for value in namespace.values() if is_own(tree, value)}
        super().__init__(tree, [*namespaces, *roots, sys.path], foreign, MAX_OBJECTS)

    def begin(self) -> None:
        """Notes what belongs to this process, and not to the one that it was forked from."""
        self.readings = [*map(reading, self.gauges)]
        self.seed = random.getstate()
        self.threads = _thread._count()
        self.folder = os.getcwd()
        self.environment = dict(os.environ)
        self.variables = vars(os.environ)["_data"]
        self.variables_before = dict(self.variables)
        self.recursion_limit = sys.getrecursionlimit()
        self.clear_caches()

    def restore(self) -> bool:
        """Whether all is as it was."""
        try:
            self._restore_process()
        except Exception:
            return False
        if not self.put_back():
            return False
        return self.complete and _thread._count() <= self.threads and [*map(reading, self.gauges)] == self.readings

    def _restore_process(self) -> None:
        Real.chdir(self.folder)
        random.setstate(self.seed)
        sys.setrecursionlimit(self.recursion_limit)
        if self.variables != self.variables_before:
            os.environ.clear()
            os.environ.update(self.environment)
