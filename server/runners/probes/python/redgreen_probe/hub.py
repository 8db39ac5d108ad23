"""The first process of a worker. It routes each trial to a fork, and outlives whatever happens there.

    hub                    the runner is imported, the project is not
    +- zygote              has collected the tests, and never runs one
    |  +- swapper          `swap`: one trial after another, each undone
    |  +- a fork a trial   `fresh`, and every replay
    +- a fork a trial      `reload`: collects again, with the changed files written

Invariant: the hub runs no project code, and every request gets one reply with the files back as they were.
"""

from __future__ import annotations

import contextlib
import gc
import os
import select
import signal
import socket
from collections.abc import Iterator

from .link import Link, Progress, failed
from .source import Source, compiles
from .tree import Tree
from .wire import Message, Real
from .zygote import FRESH, REPLAYER, SWAPPER, Zygote

# Bytecode is trusted while its source keeps its second and its size, so each written version gets a second of its own.
FIRST_SECOND = 1_000_000_000
SLACK = 2.0
# For so many tests a swapper keeps the shared fixtures. If they are not enough, it keeps none.
MAX_PREPARED = 8


class Forked(Exception):
    """Takes a new process out of the hub's loop, to carry on with the runner's start."""


class Child:
    """A process that leads a group of its own, and says its id first."""

    def __init__(self, connection: socket.socket, progress: Progress) -> None:
        self.connection = connection
        self.progress = progress
        self.link = Link(connection.fileno(), connection.fileno())
        self.pid = (self.answer() or {}).get("pid")

    def answer(self) -> Message | None:
        """None if the process has ended or is overdue."""
        while not self.link.pending:
            left = self.progress.seconds_left()
            if select.select([self.connection], [], [], min(max(left, 0), 0.25))[0]:
                break
            if left <= 0:
                return None
        return self.link.receive()

    def end(self) -> None:
        if self.pid:
            with contextlib.suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        self.connection.close()


class Hub:
    def __init__(self, folder: str, request: Message, tree: Tree) -> None:
        self.folder = folder
        self.tree = tree
        self.progress = Progress()
        # What a fork of the hub carries on with.
        self.fork = Zygote(tree, request, self.progress)
        self.load_limit = request["timeout_ms"] / 1000 + SLACK
        self.zygote: Child | None = None
        self.swapper: Child | None = None
        # The modules of the tree that tests import as they run. A new swapper imports them first.
        self.lazy: list[str] = []
        # The tests whose shared fixtures a new swapper sets up first, and keeps. None once that has proved useless.
        self.prepared: list[str] | None = []
        self.second = FIRST_SECOND
        self.can_reload = True

    def run(self) -> None:
        """Returns only in a fork, which goes on to collect the tests and hands them to `fork`."""
        with contextlib.suppress(Forked):
            self._run()

    def _run(self) -> None:
        requests, replies = (os.path.join(self.folder, name) for name in ("requests", "replies"))
        engine = Link(os.open(requests, os.O_RDONLY), os.open(replies, os.O_WRONLY))
        # A project that is a plugin of its own tests is imported already.
        self.can_reload = not self.tree.modules()
        # Forks then neither scan nor copy what is here.
        gc.freeze()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

        started = Real.clock()
        self.zygote = self._fork_hub(None)
        if not (self.zygote.answer() or {}).get("ready"):
            self.zygote.end()
            self.zygote = None
        self.load_limit = min(self.load_limit, 2 * (Real.clock() - started) + SLACK)
        engine.send({"type": "ready"})
        while (request := engine.receive()) is not None:
            engine.send({"type": "trial", **self._answer(request)})
        for child in (self.swapper, self.zygote):
            if child:
                child.end()
        Real.exit(0)

    def _answer(self, request: Message) -> Message:
        reply = self._try(request)
        counts = reply.pop("visit_counts", None)
        # A test that was stopped has no last visits.
        if counts and reply.get("kind") != "Timeout":
            reply = self._try({**request, "visit_counts": counts})
            reply.pop("visit_counts", None)
        return reply

    def _try(self, request: Message) -> Message:
        reply: Message = {"needs": "reload" if request["level"] == "reload" or not self.zygote else "fresh"}
        # Kept fixtures would show no values, and would not draw from another seed.
        looks_into_fixtures = self.prepared and (request["watch"] or request.get("seed"))
        if self.zygote and request["level"] == "swap" and "replay" not in request and not looks_into_fixtures:
            reply = self._swap(request)
        if "needs" in reply and self.prepared:
            # A fixture may hold something that there is only one of, such as a port.
            self._end_swapper()
        if reply.get("needs") == "fresh":
            reply = self._once(self._fork_zygote(REPLAYER if "replay" in request else FRESH), request)
        if "needs" in reply:
            try:
                reply = self._on_disk(request, reload=reply["needs"] == "reload")
            except (OSError, ValueError, SyntaxError):
                reply = {"outcome": "unsupported"}
        if "replay" in request:
            reply.setdefault("replay", {"versions": ["unsupported"] * len(request["replay"]["versions"]), "inputs": []})
        imported = [name for name in reply.pop("imported", ()) if name not in self.lazy]
        self.lazy += imported
        if imported:
            self._end_swapper()
        return reply

    def _swap(self, request: Message) -> Message:
        swapper = self.swapper or self._fork_swapper()
        reply = self._ask(swapper, request)
        self.swapper = None if reply.pop("spent", False) else swapper
        if self.swapper is None:
            swapper.end()
        unprepared = reply.pop("unprepared", None)
        if self.prepared is not None and (unprepared or reply.get("needs") == "fresh"):
            self._end_swapper()
            is_useful = unprepared and len(self.prepared) < MAX_PREPARED
            self.prepared = [*self.prepared, unprepared] if is_useful else None
        return reply

    def _end_swapper(self) -> None:
        if self.swapper:
            if self.prepared:
                self._ask(self.swapper, {"finish": True, "tests": []})
            self.swapper.end()
            self.swapper = None

    def _on_disk(self, request: Message, reload: bool) -> Message:
        """Where nothing has imported the changed files yet, a fork of the zygote will do."""
        if reload and not self.can_reload:
            return {"outcome": "unsupported"}
        sources = {change["file"]: Source(self.tree.absolute(change["file"])) for change in request["changes"]}
        contents = {sources[change["file"]]: sources[change["file"]].content(change) for change in request["changes"]}
        on_disk = {**request, "changes": []}
        if "replay" in request:
            # Its versions are changes to the files as they were.
            originals = {file: source.raw.decode("latin-1") for file, source in sources.items()}
            on_disk["written"] = [{**change, "original": originals[change["file"]]} for change in request["changes"]]
        with self._written(contents):
            child = self._fork_hub(request["tests"]) if reload else self._fork_zygote(FRESH)
            reply = self._once(child, on_disk)
        suspect = reply.get("kind") in ("SyntaxError", "IndentationError", "TabError")
        if suspect and not all(compiles(text) for source, text in contents.items() if source.path.endswith(".py")):
            return {"outcome": "invalid"}
        if reload:
            reply.pop("imported", None)
        return {"outcome": "unsupported"} if "needs" in reply else reply

    @contextlib.contextmanager
    def _written(self, contents: dict[Source, bytes]) -> Iterator[None]:
        self.second += 1
        times = {source: os.stat(source.path).st_mtime_ns for source in contents}
        written = []
        try:
            for source, content in contents.items():
                write(source.path, content, self.second * 10**9)
                written.append(source)
            yield
        except Forked:
            written.clear()
            raise
        finally:
            for source in written:
                write(source.path, source.raw, times[source])

    def _once(self, child: Child, request: Message) -> Message:
        reply = self._ask(child, request, self.load_limit)
        reply.pop("spent", None)
        reply.pop("unprepared", None)
        child.end()
        return reply

    def _ask(self, child: Child, request: Message, start_limit: float = 0.0) -> Message:
        if not child.pid:
            return {"needs": "reload", "spent": True}
        self.progress.note("", start_limit or self.load_limit)
        with contextlib.suppress(OSError):
            child.link.send(request)
        reply = child.answer()
        if reply is not None:
            return reply
        overdue = self.progress.seconds_left() <= 0
        kind, message = ("Timeout", "did not end in time") if overdue else ("Crash", "the test process ended")
        test = self.progress.test() or next(iter(request["tests"]), ".")
        return {**failed(test, {"kind": kind, "message": message}), "spent": True}

    def _fork_hub(self, tests: list[str] | None) -> Child:
        """A process that collects `tests` for one trial, or else the zygote."""
        ours, theirs = socket.socketpair()
        self.progress.note("", self.load_limit)
        if os.fork() == 0:
            ours.close()
            self.fork.become(theirs, tests)
            raise Forked
        theirs.close()
        return Child(ours, self.progress)

    def _fork_zygote(self, kind: bytes) -> Child:
        assert self.zygote is not None
        ours, theirs = socket.socketpair()
        self.progress.note("", self.load_limit)
        with theirs, contextlib.suppress(OSError):
            socket.send_fds(self.zygote.connection, [kind], [theirs.fileno()])
        return Child(ours, self.progress)

    def _fork_swapper(self) -> Child:
        child = self._fork_zygote(SWAPPER)
        if child.pid:
            child.link.send({"lazy": self.lazy, "prepared": self.prepared})
        return child


def write(path: str, content: bytes, modified_ns: int) -> None:
    # Not truncated first: some file systems then wait for the disk on closing.
    with open(path, "r+b") as file:
        file.write(content)
        file.truncate()
    os.utime(path, ns=(modified_ns, modified_ns))
