"""Runs the versions on recorded calls and their variations, inside a snapshot.

Invariant: each version gets its own copy of the input, and the state of the changed modules as it was at the call.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from ..link import Link
from ..state import Objects, same
from ..tree import file_of, namespace_of
from ..wire import Message
from .calls import Call, Input, Signature, key_of
from .context import pack, unpack
from .edits import NewCode, NewDefaults, Program
from .files import Target
from .limits import Fence, Hang, Refused, Watchdog
from .plan import Plan
from .results import HANG, Caller, End, result_of
from .snapshot import Board
from .system import System
from .values import Copier, Describer, Unusable, captured_by, fields_of, hashed, shape_of
from .variations import Hints, Variation, owners_of_fields, reductions, replaced, variations

MAX_STATE_OBJECTS = 50_000
MAX_RESULT_OBJECTS = 200_000
MAX_LENT_LENGTH = 4000
# The seconds for copying, comparing or printing the values of one call.
HANDLING_LIMIT = 0.3
# A call that the watchdog cannot interrupt is given up this many seconds after its limit.
STUCK = 0.5
# How many times as long as the recorded call any call may take.
SLOWDOWN = 4
# A version that has hung this often gets only a share of the limit, or it would use up the time of all.
USUAL_HANGS = 2
SHORT_SHARE = 0.2


class Origin:
    """A recorded call, from which variations are made."""

    def __init__(self, given: Input) -> None:
        self.input = given
        self.seconds = 0.0
        self.variations: Iterator[Variation] = iter(())


class Comparison:
    """What the runs on one input share."""

    def __init__(self, given: Input, before: dict[str, str], limits: list[float]) -> None:
        self.input = given
        self.before = before
        self.limits = limits
        self.results: dict[str, Message] = {}


class Player:
    def __init__(self, plan: Plan, target: Target, board: Board, call: Call) -> None:
        self.plan = plan
        self.board = board
        self.call = call
        self.fence = Fence()
        self.watchdog = Watchdog()
        self.caller = Caller()
        self.program = Program(plan.tree, plan.modules, plan.frozen)
        self.function = find_function(self.program, call)
        self.signature = Signature(self.function, target)
        self.shared = call.singletons
        self.state = self._remember_state(target)
        self.versions = dict(plan.edits)
        self.call_limit: float = plan.options["call_ms"] / 1000
        self.origins: dict[str, Origin] = {}
        self.seen: set[str] = set()
        self.as_caller: bool = plan.options["as_caller"]
        # Each input that has been played, by its key. Any of them may be shrunk.
        self.played: dict[str, Origin] = {}

    def _remember_state(self, target: Target) -> Objects:
        copier = Copier(self.shared)
        copier.copy(self.call.arguments)
        roots: list[object] = [self.function.__globals__, self.function, *copier.functions]
        # Any module between the function and a changed one may hold a cache.
        if self.plan.changed_files - {target.definition.file}:
            roots[:0] = map(namespace_of, self.plan.modules.values())
        return Objects(self.plan.tree, roots, {id(vars(sys.modules["builtins"]))}, MAX_STATE_OBJECTS)

    def answer(self, request: Message) -> Message:
        self.seen.update(request["seen"])
        with self.watchdog.ticking():
            if request["origin"] not in self.origins:
                return self._play_recorded(request)
            origin = self.origins[request["origin"]]
            if "shrink" in request:
                return self._play_variation(self.played[request["shrink"]], request["hangs"])
            if "borrowed" in request:
                origin.variations = iter(self._variations(origin.input, request["borrowed"]))
            return self._play_variation(origin, request["hangs"])

    def _play_recorded(self, request: Message) -> Message:
        arguments = unpack(request["packed"], self.shared) if request["packed"] else self.call.arguments
        origin = self.origins[request["origin"]] = Origin(self.signature.input_of(arguments, request["ids"]))
        # This call, of the code as it is loaded, shows how long one takes. It also pays for lazy imports.
        self.state.clear_caches()
        with contextlib.suppress(Hang, Refused):
            self._call(self._copy(origin.input), max(request["first_limit"], self.call_limit))
            origin.seconds = self.watchdog.spent
        self.board.progress.note("", request["first_limit"] + HANDLING_LIMIT + STUCK)
        self.state.put_back()
        if len(self.origins) == 1:
            self._drop_unsupported()
        played = self._play(origin.input, origin, request["hangs"])
        self._remember(request["origin"], origin.input, origin)
        return {"played": played, "supported": list(self.versions), "lent": self._lend(arguments)}

    def _remember(self, key: str, given: Input, origin: Origin) -> None:
        if self.as_caller:
            self.played[key] = Origin(given)
            self.played[key].seconds = origin.seconds
            self.played[key].variations = reductions(given.arguments, self._may_vary)

    def _drop_unsupported(self) -> None:
        # Functions are found by their loaded code, so before any edit.
        for edit in (edit for edits in self.versions.values() for edit in edits):
            if isinstance(edit, (NewCode, NewDefaults)):
                with contextlib.suppress(Exception):
                    self.program.made_from(edit.definition)
        for number in list(self.versions):
            try:
                self.watchdog.run(HANDLING_LIMIT, self._apply, number)
            except (Exception, Hang, Refused):
                del self.versions[number]
            self.program.revert()

    def _apply(self, number: int) -> None:
        for edit in self.versions[number]:
            edit.apply(self.program)

    def _lend(self, arguments: dict[str, Any]) -> dict[str, str]:
        """The arguments that the variations of other calls may take up."""
        lent = {}
        for name, value in arguments.items():
            with contextlib.suppress(Exception):
                packed = pack(value, self.shared)
                describe = Describer(MAX_RESULT_OBJECTS).describe
                is_wanted = name != self.signature.receiver and len(packed) <= MAX_LENT_LENGTH
                if is_wanted and describe(unpack(packed, self.shared)) == describe(value):
                    lent[name] = packed
        return lent

    def _variations(self, given: Input, lent: dict[str, list[str]]) -> list[Variation]:
        borrowed: dict[str, list[object]] = {}
        for name, texts in lent.items():
            for text in texts:
                with contextlib.suppress(Exception):
                    borrowed.setdefault(name, []).append(unpack(text, self.shared))
        hints = Hints(self.plan.options["numbers"], self.plan.options["strings"], borrowed, self.as_caller)
        return variations(given.arguments, hints, self._may_vary)

    def _may_vary(self, value: object) -> bool:
        """The fields of a library's object are not for a caller to set."""
        kind = type(value)
        if shape_of(value).base is not object:
            return id(value) not in self.shared
        is_own = self.plan.tree.relative(file_of(sys.modules.get(kind.__module__))) is not None
        if not is_own or id(value) in self.shared:
            return False
        return not self.as_caller or self._is_constructible(value)

    def _is_constructible(self, value: object) -> bool:
        """Whether its constructor makes this very object from its fields, so that a caller could have made it."""
        fields = {name.lstrip("_"): field for name, field in Copier(self.shared).copy(fields_of(value)).items()}
        try:
            made = self.watchdog.run(HANDLING_LIMIT, lambda: type(value)(**fields))
            return Describer(MAX_RESULT_OBJECTS).describe(made) == Describer(MAX_RESULT_OBJECTS).describe(value)
        except (Exception, Hang, Refused):
            return False

    def _play_variation(self, origin: Origin, hangs: list[int]) -> Message:
        for variation in origin.variations:
            try:
                given = self._varied(origin.input, variation)
                key = key_of(given.arguments, captured_by(self.function))
            except Exception:
                continue
            if key not in self.seen:
                self.seen.add(key)
                self._remember(key, given, origin)
                return {"played": self._play(given, origin, hangs), "key": key}
        return {"played": False}

    def _varied(self, given: Input, variation: Variation) -> Input:
        copier = Copier(self.shared)
        arguments = copier.copy(given.arguments)
        name = variation.place.parameter
        arguments[name] = replaced(arguments[name], variation.place.steps, copier.copy(variation.value))
        if self.as_caller:
            owners = owners_of_fields(arguments[name], variation.place.steps)
            if not all(map(self._is_constructible, owners)):
                raise Unusable
        return Input(arguments, given.omitted - {name})

    def _copy(self, given: Input) -> Input:
        copier = Copier(self.shared)
        return Input({name: copier.copy(value) for name, value in given.arguments.items()}, given.omitted)

    def _play(self, given: Input, origin: Origin, hangs: list[int]) -> bool:
        """Posts the input and each result on the board. False if they are of no use."""
        self.board.clear()
        self.fence.was_hit = False
        shares = [SHORT_SHARE if count >= USUAL_HANGS else 1.0 for count in hangs]
        limits = [max(self.call_limit * share, SLOWDOWN * origin.seconds) for share in shares]
        try:
            first, *others = self.versions
            # One that hangs may take the process with it.
            others.sort(key=hangs.__getitem__)
            text, is_source = self.watchdog.run(HANDLING_LIMIT, self.signature.write, self._copy(given))
            self.board.post({"call": text, "is_source": is_source, "order": [first, *others]})
            self._compare(first, others, Comparison(given, self._describe(self._copy(given)), limits))
        except (Exception, Hang, Refused):
            return False
        finally:
            self.state.put_back()
        return not self.fence.was_hit

    def _compare(self, first: int, others: list[int], comparison: Comparison) -> None:
        self.state.put_back()
        seed = System.random_state()
        expected = self._run(first, comparison)
        self.board.post(expected)
        draws = System.random_state() != seed
        # The state is not put back before this run, so that a counter shows.
        is_steady = self._run(first, comparison)["digest"] == expected["digest"]
        self.board.post({"steady": is_steady})
        for number in others:
            self.state.put_back()
            if draws:
                System.set_random_state(seed)
            self.board.post(self._run(number, comparison))
        # The versions may differ only because the clock has moved on.
        if is_steady and len(comparison.results) > 1 and expected is not HANG:
            self.state.put_back()
            self.board.post({"steady": self._run(first, comparison)["digest"] == expected["digest"]})

    def _run(self, number: int, comparison: Comparison) -> Message:
        given = self._copy(comparison.input)
        try:
            self._apply(number)
            end = self._call(given, comparison.limits[number])
        except Hang:
            return HANG
        finally:
            self.program.revert()
        return self.watchdog.run(HANDLING_LIMIT, self._result, end, given, comparison)

    def _call(self, given: Input, limit: float) -> End:
        self.board.progress.note("", limit + STUCK)
        return self.watchdog.run(limit, self.caller.call, self.function, *self.signature.spread(given))

    def _describe(self, given: Input) -> dict[str, str]:
        describer = Describer(MAX_RESULT_OBJECTS)
        return {name: describer.describe(value) for name, value in self._variables(given).items()}

    def _variables(self, given: Input) -> dict[str, object]:
        """The arguments, and the variables of a closure."""
        if self.function.__closure__ is None:
            return given.arguments
        return {**given.arguments, **dict(zip(self.function.__code__.co_freevars, captured_by(self.function)))}

    def _result(self, end: End, given: Input, comparison: Comparison) -> Message:
        after = self._describe(given)
        if self.signature.is_constructor:
            # The receiver is what a constructor gives, and nobody gets it from one that fails.
            receiver = self.signature.receiver or ""
            del after[receiver]
            end = end if end.error else End(given.arguments[receiver])
        error = type(end.error).__qualname__ if end.error is not None else ""
        value = Describer(MAX_RESULT_OBJECTS).describe(end.value)
        digest = hashed(f"{error} {end.is_drained} {value} {after}")
        if end.error is None and digest in comparison.results:
            return comparison.results[digest]
        variables = self._variables(given)
        changed = {name: variables[name] for name in after if after[name] != comparison.before.get(name)}
        comparison.results[digest] = result_of(end, digest, changed, self.plan.tree)
        return comparison.results[digest]


def serve(plan: Plan, target: Target, board: Board, call: Call, link: Link) -> None:
    player = None
    while (request := link.receive()) is not None:
        player = player or Player(plan, target, board, call)
        link.send(player.answer(request))


def find_function(program: Program, call: Call) -> FunctionType:
    """A frame does not name its function. Closures of one code differ in what they have captured."""
    for function in program.functions:
        if function.__code__ is call.code and same(captured_by(function), call.captured):
            return function
    raise Unusable
