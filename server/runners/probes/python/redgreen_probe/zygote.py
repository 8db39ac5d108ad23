"""The forks of a worker's hub: they collect the tests, and then serve trials or fork the processes that do.

Invariant: the zygote runs no test, so each of its forks starts from the state that collection left.
"""

from __future__ import annotations

import contextlib
import gc
import os
import random
import resource
import signal
import socket
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn

from .children import PythonStarts
from .failure import summary
from .link import Link, Progress, failed
from .selection import Selection
from .state import State
from .swap import Invalid, Needs, Swapper
from .tree import Tree
from .trial import Trials
from .wire import Message, Real

if TYPE_CHECKING:
    from .replay.session import Replay

# What a trial may allocate. Past it a candidate gets a MemoryError, long before the sandbox would end the worker.
MEMORY = 1 << 30
# What the hub may ask the zygote to fork.
SWAPPER = b"S"
FRESH = b"F"
REPLAYER = b"R"


class Zygote:
    def __init__(self, tree: Tree, request: Message, progress: Progress) -> None:
        self.tree = tree
        self.progress = progress
        self.selection = Selection(tree, request["tests"])
        self.file_limit = request["timeout_ms"] / 1000
        self.errors: dict[str, Message] = {}
        self.connection: socket.socket | None = None
        self.reloads = False

    def become(self, connection: socket.socket, tests: list[str] | None) -> None:
        """Called in a new fork of the hub. With `tests` it is there for one `reload` trial."""
        self._greet(connection)
        if tests is not None:
            self.reloads = True
            self.selection.narrow(tests)
            limit_memory()

    def _greet(self, connection: socket.socket) -> None:
        os.setpgid(0, 0)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        self.connection = connection
        self.link = Link(connection.fileno(), connection.fileno())
        self.link.send({"pid": os.getpid()})

    def begin_loading(self) -> None:
        """Gives the next file, or the next step of a runner's set-up, its time."""
        if not self.reloads:
            self.progress.note("", self.file_limit)

    def fail_to_start(self, error: BaseException) -> None:
        if self.connection:
            request = self.link.receive() if self.reloads else None
            if request:
                self.link.send(failed(next(iter(request["tests"]), "."), summary(error)))
            Real.exit(1)

    def serve(self, collected: Callable[[], Trials[Any]]) -> NoReturn:
        with last_act():
            trials = collected()
            if self.reloads:
                request = self.link.receive()
                self.link.send(self._run(request, trials, None) if request else {})
            else:
                self._fork_on_demand(trials)
        raise AssertionError("the process has ended")

    def _fork_on_demand(self, trials: Trials[Any]) -> None:
        assert self.connection is not None
        swapper = Swapper(self.tree)
        self.python_starts = PythonStarts()
        # A fork seeds the generator anew, which would undo a seed that the project set as it loaded.
        seed = random.getstate()
        state: State | None = None
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        self.link.send({"ready": True})
        while True:
            kind, descriptors, _, _ = socket.recv_fds(self.connection, 1, 1)
            if not descriptors:
                return
            if kind == REPLAYER:
                import_replay()
            if kind == SWAPPER and state is None:
                state = State(self.tree, [*trials.held_values(), *swapper.functions()])
            gc.freeze()
            if fork_quietly() == 0:
                self.connection.close()
                self._greet(socket.socket(fileno=descriptors[0]))
                limit_memory()
                random.setstate(seed)
                self._serve(trials, swapper, state if kind == SWAPPER else None)
                return
            os.close(descriptors[0])

    def _serve(self, trials: Trials[Any], swapper: Swapper, state: State | None) -> None:
        """Without `state`, the process is ended after one trial."""
        if state is not None:
            first = self.link.receive() or {}
            if first.get("lazy") or first.get("prepared"):
                for name in first["lazy"]:
                    with contextlib.suppress(Exception):
                        __import__(name)
                trials.prepare(first["prepared"] or [], self.file_limit)
                swapper.scan()
                state = State(self.tree, [*trials.held_values(), *swapper.functions()])
            state.begin()
        known, count = set(self.tree.modules()), len(sys.modules)
        while (request := self.link.receive()) is not None:
            reply: Message = {"spent": True} if "finish" in request else self._try(request, trials, swapper)
            if len(sys.modules) != count:
                count = len(sys.modules)
                reply["imported"] = [name for name in self.tree.modules() if name not in known]
            if state is not None and reply.get("outcome") in ("passed", "failed"):
                reply["spent"] = reply.get("spent") or bool(reply.get("imported")) or not state.restore()
            if reply.get("spent"):
                trials.finish()
            self.link.send(reply)

    def _try(self, request: Message, trials: Trials[Any], swapper: Swapper) -> Message:
        if self.errors and request["changes"] and any(trials.error_of(test) for test in request["tests"]):
            return {"needs": "reload"}
        try:
            with swapper.swapped(request["changes"], trials.settled), self.python_starts:
                reply = self._run(request, trials, swapper)
        except Invalid:
            return {"outcome": "invalid"}
        except Needs as needs:
            return {"needs": needs.args[0]}
        # A new interpreter reads the files, which a swap leaves as they were.
        if self.python_starts.count and request["changes"] and "replay" not in request:
            return {"needs": "reload", "spent": True}
        return reply

    def _run(self, request: Message, trials: Trials[Any], swapper: Swapper | None) -> Message:
        if "replay" not in request:
            return trials.run(request)
        frozen = swapper.functions() if swapper else []
        return trials.replay(request, import_replay()(self.tree, request, frozen))


def import_replay() -> type[Replay]:
    """Only a worker that is asked for a replay pays for the import."""
    from .replay.session import Replay

    return Replay


@contextlib.contextmanager
def last_act() -> Iterator[None]:
    """Ends the process without the runner's own end of the session, which nobody reads."""
    try:
        yield
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    Real.exit(0)


def fork_quietly() -> int:
    """With a thread running, forking warns, and the project may have made warnings errors."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return os.fork()


def limit_memory() -> None:
    with contextlib.suppress(OSError, ValueError), open("/proc/self/statm", encoding="ascii") as file:
        used = int(file.read().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (used + MEMORY, resource.getrlimit(resource.RLIMIT_DATA)[1]))
