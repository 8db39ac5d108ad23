"""One request for a replay. A runner makes a `Replay`, runs each test within `recording`, and then calls `finish`.

The process must serve no later trial, as it has forked and has been traced.
"""

from __future__ import annotations

import contextlib
import functools
from collections import deque
from collections.abc import Iterable
from types import FunctionType

from ..clock import Clock
from ..link import Progress
from ..tree import Tree
from ..wire import Message
from .calls import Call
from .plan import Plan
from .player import serve
from .recorder import Recorded, Recorder
from .results import HANG
from .snapshot import Board, Snapshot

# The seconds that the last input may take beyond a call of each version. redgreen waits a little longer than that.
OVERTIME = 3.0
MAX_BORROWED = 12
# How many inputs are shrunk, and the share of the request's time that each gets on top.
MAX_SHRUNK = 2
SHRINKING_SHARE = 0.4


class Replay:
    def __init__(self, tree: Tree, request: Message, frozen: Iterable[FunctionType]) -> None:
        """`frozen` has the tree's functions that `gc.freeze` has hidden."""
        self.plan = Plan(tree, request, frozen)
        self.options = self.plan.options
        self.test_limit: float = request["timeout_ms"] / 1000
        self.board = Board()
        target = self.plan.target
        self.recorder = Recorder(tree, target.definition, self._take) if target and self.plan.edits else None
        # The tests that have run past their limits. The runner adds them.
        self.overdue: set[str] = set()
        self.calls: dict[str, Recorded] = {}
        self.inputs: list[Message] = []
        self.hangs = [0] * len(self.plan.statuses)
        # The keys of the inputs so far, and how many of them each snapshot has been told.
        self.keys: list[str] = []
        self.told: dict[Snapshot, int] = {}
        # For each way in which the versions differ, the shortest call that shows it, its origin and its key.
        self.shortest: dict[tuple[str, ...], tuple[str, str, str]] = {}
        self.last_start = 0.0
        self.deadline = 0.0

    def limit_for(self, seconds: float) -> float:
        """A test's limit while it is recorded, which slows it."""
        return 2 * seconds + 0.25

    def recording(self, test: str) -> contextlib.AbstractContextManager[None]:
        return self.recorder.recording(test) if self.recorder else contextlib.nullcontext()

    def _take(self, call: Call) -> Snapshot:
        assert self.plan.target is not None
        return Snapshot(self.board, functools.partial(serve, self.plan, self.plan.target, self.board, call))

    def finish(self, progress: Progress) -> Message:
        """Replays the recorded calls, and returns the `replay` of the reply."""
        self.calls = self.recorder.chosen() if self.recorder else {}
        self.keys = list(self.calls)
        self.last_start = Clock.now() + self.options["time_ms"] / 1000
        self.deadline = self.last_start + len(self.hangs) * self.options["call_ms"] / 1000 + OVERTIME
        progress.note("", self.deadline - Clock.now() + 1)
        try:
            self._play_variations(self._play_recorded())
            for ends in list(self.shortest)[:MAX_SHRUNK] if self.options["as_caller"] else []:
                self._shrink(ends)
        finally:
            if self.recorder:
                self.recorder.end()
        for number, status in enumerate(self.plan.statuses):
            if status != "ok":
                for entry in self.inputs:
                    entry["results"][number] = None
        return {"versions": self.plan.statuses, "inputs": self.inputs}

    def _has_room(self) -> bool:
        return len(self.inputs) < self.options["inputs"] and Clock.now() <= self.last_start

    def _play_recorded(self) -> dict[str, dict[str, str]]:
        """Returns the calls that can be varied, each with the arguments that it lends to the others."""
        lent = {}
        for key, call in self.calls.items():
            if not self._has_room():
                break
            first_limit = self.test_limit if self.overdue.isdisjoint(call.tests) else 0
            reply = self._play(key, {"packed": call.packed, "ids": call.ids, "first_limit": first_limit}, varied=False)
            for number in self.plan.edits.keys() - set(reply.get("supported", self.plan.edits)):
                self.plan.statuses[number] = "unsupported"
            if reply.get("played"):
                lent[key] = reply["lent"]
        return lent

    def _play_variations(self, lent: dict[str, dict[str, str]]) -> None:
        borrowed: dict[str, list[str]] = {}
        for name, value in (entry for arguments in lent.values() for entry in arguments.items()):
            values = borrowed.setdefault(name, [])
            if value not in values and len(values) < MAX_BORROWED:
                values.append(value)
        turns: deque[tuple[str, Message]] = deque((key, {"borrowed": borrowed}) for key in lent)
        while turns and self._has_room():
            origin, request = turns.popleft()
            reply = self._play(origin, request, varied=True)
            if "key" in reply:
                self.keys.append(reply["key"])
                turns.append((origin, {}))

    def _shrink(self, ends: tuple[str, ...]) -> None:
        last_start = Clock.now() + SHRINKING_SHARE * self.options["time_ms"] / 1000
        while Clock.now() < last_start:
            _, origin, key = self.shortest[ends]
            if "key" not in self._play(origin, {"shrink": key}, varied=True):
                return

    def _play(self, origin: str, request: Message, varied: bool) -> Message:
        """Plays a recorded call or its next variation, and keeps what comes of it."""
        call = self.calls[origin]
        if not call.snapshot.is_alive:
            return {}
        news = self.keys[self.told.get(call.snapshot, 0) :]
        self.told[call.snapshot] = len(self.keys)
        reply = call.snapshot.ask({**request, "origin": origin, "seen": news, "hangs": self.hangs}, self.deadline)
        is_stuck = reply is None and self.board.progress.seconds_left() <= 0 and Clock.now() < self.deadline
        posts = self.board.read()
        if posts and (is_stuck or (reply and reply["played"])):
            self._keep(posts, call.tests, varied, is_stuck)
            self._note_difference(self.inputs[-1], origin, (reply or {}).get("key", origin))
        return reply or {}

    def _note_difference(self, entry: Message, origin: str, key: str) -> None:
        results = [result for result in entry["results"] if result]
        if not entry["steady"] or len({result["digest"] for result in results}) < 2:
            return
        ends = tuple(f"{result['kind']} {result.get('raised')}" for result in results)
        if ends not in self.shortest or len(entry["call"]) < len(self.shortest[ends][0]):
            self.shortest[ends] = (entry["call"], origin, key)

    def _keep(self, posts: list[Message], tests: list[str], varied: bool, is_stuck: bool) -> None:
        head = posts[0]
        ends = [post for post in posts if "digest" in post]
        if is_stuck:
            ends.append(HANG)
        results: list[Message | None] = [None] * len(self.hangs)
        for number, result in zip(head["order"], ends):
            results[number] = result
            self.hangs[number] += result["kind"] == "hang"
        steady = all(post.get("steady", True) for post in posts)
        entry = {"call": head["call"], "is_source": head["is_source"], "tests": tests, "varied": varied}
        self.inputs.append({**entry, "steady": steady, "results": results})
