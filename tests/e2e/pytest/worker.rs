//! A worker gives the verdict that a cold run would, whatever came before.

use redgreen_core::{Cancel, Patch, RelPath, Splice};
use redgreen_runners::{Change, Level, Trial, TrialOutcome, TrialReply, Watch, Worker};

use super::{first_run, ids, run, with_plugins};
use crate::support::{LAYOUTS, Project};

pub(super) const LEVELS: [Level; 3] = [Level::Swap, Level::Fresh, Level::Reload];

pub(super) struct Bench<'a> {
    project: &'a Project,
    worker: Worker,
}

impl Bench<'_> {
    pub fn new(project: &Project) -> Bench<'_> {
        let suite = project.suite();
        run(&suite, &first_run());
        Bench { project, worker: suite.worker(&Patch::default(), &ids(&["."]), &Cancel::default()).unwrap() }
    }

    /// `edit` is a file, a text in it and what stands there instead; all empty for no change.
    fn reply(&mut self, level: Level, test: &str, edit: (&str, &str, &str), watch: &[Watch]) -> TrialReply {
        let change = |(file, old, new): (&str, &str, &str)| {
            let text = self.project.read(file);
            let text = text.trim_start_matches('\u{feff}');
            let (index, line) = text.split_inclusive('\n').enumerate().find(|(_, line)| line.contains(old)).expect(old);
            let splice = Splice { first: index as u32 + 1, last: index as u32 + 1, text: line.replacen(old, new, 1) };
            Change { file: RelPath::new(file).unwrap(), splice }
        };
        let changes: Vec<Change> = Some(edit).filter(|edit| !edit.0.is_empty()).map(change).into_iter().collect();
        let trial = Trial { changes: &changes, tests: &ids(&[test]), level, timeout_ms: 400, watch };
        self.worker.trial(&trial, &Cancel::default()).unwrap_or_else(|error| panic!("{error:?}"))
    }

    #[track_caller]
    pub fn check(&mut self, level: Level, test: &str, edit: (&str, &str, &str), want: &str) {
        let reply = self.reply(level, test, edit, &[]);
        let got = match reply.outcome {
            TrialOutcome::Failed => reply.kind.clone().unwrap(),
            outcome => format!("{outcome:?}").to_lowercase(),
        };
        assert_eq!(got, want, "{level:?} {test} {edit:?} {reply:?}");
    }
}

pub(super) const UNCHANGED: (&str, &str, &str) = ("", "", "");

const SHAPES: &str = r#"from __future__ import annotations
import functools
LIMIT = 1
def plain(bias=0):
    unused: Undefined = 0
    def annotated(x: Undefined): pass
    return LIMIT + bias + 0 # plain
def make(a, b):
    def inner():
        return a + 0 # closure
    return inner, lambda: a + 0, lambda: b - 4
closure, first, second = make(1, 5)
def wrap(function):
    @functools.wraps(function)
    def wrapper(): return function() + 0 # wrapper
    return wrapper
@wrap
def decorated():
    return 1 # decorated
@functools.lru_cache(maxsize=None)
def cached():
    return 1 # cached
class Base:
    def value(self): return 1
class Outer:
    if True:
        class Inner(Base):
            __hidden = 2
            def value(self):
                return super().value() # method
            @property
            def field(self):
                return 1 # property
def generator():
    yield 1
def lazily():
    import lazy
    return lazy.value()
def from_data():
    return int(open("data.txt").read())
"#;

const SHAPE_TESTS: &str = r#"import pytest, windows
from lib import *
def local():
    return 1 # local
CALLS = dict(plain=plain, closure=closure, second=second, decorated=decorated, cached=cached, lazily=lazily,
    method=Outer.Inner().value, field=lambda: Outer.Inner().field, generator=lambda: sum(generator()),
    local=local, data=from_data, windows=windows.value)
@pytest.mark.parametrize("name", CALLS)
def test(name): assert CALLS[name]() == 2
"#;

#[test]
fn a_change_takes_effect_wherever_it_is_and_only_for_its_trial() {
    let files = [
        ("lib.py", SHAPES),
        ("lazy.py", "def value():\n    return 1\n"),
        ("windows.py", "\u{feff}# é\x0c\r\ndef value():\r\n\treturn len('é')\r\n"),
        ("data.txt", "1\n"),
        ("test_a.py", SHAPE_TESTS),
    ];
    for (layout, level) in LAYOUTS.into_iter().zip([Level::Swap, Level::Fresh]).chain([(LAYOUTS[1], Level::Swap)]) {
        let project = Project::new(&files).in_layout(layout);
        let mut bench = Bench::new(&project);
        for (name, edit, want) in [
            ("plain", ("lib.py", "0 # plain", "1"), "passed"),
            ("plain", ("lib.py", "return LIMIT", "bias = 1\n    return LIMIT"), "passed"),
            ("plain", ("lib.py", "0 # plain", "absent"), "NameError"),
            ("plain", ("lib.py", "0 # plain", "("), "invalid"),
            ("plain", ("lib.py", "0 # plain", "0\nLIMIT = 2"), "passed"),
            ("plain", ("lib.py", "LIMIT = 1", "LIMIT = 2"), "passed"),
            ("plain", ("lib.py", "LIMIT = 1", "LIMIT = ("), "invalid"),
            ("plain", ("lib.py", "LIMIT = 1", "LIMIT = 1 / 0"), "ZeroDivisionError"),
            ("plain", ("lib.py", "bias=0", "bias=1"), "passed"),
            ("closure", ("lib.py", "0 # closure", "1"), "passed"),
            ("closure", ("lib.py", "a + 0 # closure", "2"), "passed"),
            ("closure", ("lib.py", "0 # closure", "b - 4"), "passed"),
            ("second", ("lib.py", "b - 4", "b - 3"), "passed"),
            ("decorated", ("lib.py", "1 # decorated", "2"), "passed"),
            ("decorated", ("lib.py", "0 # wrapper", "1"), "passed"),
            ("decorated", ("lib.py", "@wrap", "@lambda _: lambda: 2"), "passed"),
            ("cached", ("lib.py", "1 # cached", "2"), "passed"),
            ("method", ("lib.py", " # method", " + 1"), "passed"),
            ("method", ("lib.py", "super().value()", "self.__hidden"), "passed"),
            ("field", ("lib.py", "1 # property", "super().value() + 1"), "passed"),
            ("generator", ("lib.py", "yield 1", "yield 2"), "passed"),
            ("generator", ("lib.py", "yield 1", "return [2]"), "passed"),
            ("lazily", ("lazy.py", "1", "2"), "passed"),
            ("lazily", ("lazy.py", "1", "4 // 2"), "passed"),
            ("local", ("test_a.py", "1 # local", "2"), "passed"),
            ("data", ("data.txt", "1", "2"), "passed"),
            ("windows", ("windows.py", "'é'", "'éé'"), "passed"),
        ] {
            let test = format!("test_a.py::test[{name}]");
            bench.check(level, &test, edit, want);
            bench.check(level, &test, UNCHANGED, "AssertionError");
        }
        bench.check(Level::Reload, "test_a.py::test[plain]", UNCHANGED, "AssertionError");
    }
}

const STATE: &str = r#"import collections, contextvars, io, itertools, os, random, threading
flag, items, seen, table = False, [], set(), {"a": [0]}
queue, order = collections.deque(), collections.OrderedDict(a=1, b=2)
ids, rest, buffer, local = itertools.count(), iter([1, 2]), io.StringIO(), threading.local()
variable, dice, raw = contextvars.ContextVar("variable", default=0), random.Random(1), bytearray(1)
numbers = (n for n in range(9))
class Slots:
    __slots__ = ("a", "b")
class Plain:
    count = 0
slots, plain = Slots(), Plain()
def make():
    n = 0
    def bump():
        nonlocal n
        n += 1
        return n
    return bump
bump = make()
def default(memo=[]):
    memo.append(1)
    return len(memo)
"#;

#[test]
fn no_state_reaches_the_next_trial() {
    let cases = [
        "assert lib.flag is False; lib.flag = 0",
        "assert not hasattr(lib, 'new'); lib.new = 1",
        "assert not (items or seen or queue); items.append(1); seen.add(1); queue.append(1)",
        "assert table == {'a': [0]}; table['a'][0] = 1",
        "assert list(order) == ['a', 'b']; order.move_to_end('a')",
        "assert Plain.count == 0 and not hasattr(Plain, 'new'); Plain.count = Plain.new = 1",
        "assert not vars(plain) and not hasattr(slots, 'a'); plain.a = slots.a = 1",
        "assert bump() == default() == 1",
        "assert next(ids) == 0",
        "assert next(rest) == 1",
        "assert next(numbers) == 0",
        "assert buffer.write('a') == buffer.tell()",
        "assert dice.random() == random.Random(1).random()",
        "assert raw[0] == 0; raw[0] = 1",
        "assert not hasattr(local, 'a'); local.a = 1",
        "assert variable.get() == 0; variable.set(1)",
        "assert 'LEAK' not in os.environ and os.path.exists('lib.py'); os.environ['LEAK'] = '1'; os.chdir('/')",
        "assert threading.active_count() == 1; threading.Thread(target=threading.Event().wait, daemon=True).start()",
        "os.mkdir('out'); open('out/a', 'x').close(); os.remove('data.txt')",
        "import shutil; shutil.rmtree('folder')",
        "assert not list(tmp_path.iterdir()); (tmp_path / 'a').touch()",
        "print('a'); assert capsys.readouterr().out == 'a\\n'; print('b')",
        "assert not request.node.own_markers; request.applymarker('mine')",
    ];
    let mut tests = r#"import unittest, pytest, lib
from lib import *
@pytest.mark.parametrize("value", [[]])
def test_parameter(value): assert not value; value.append(1)
@pytest.fixture(scope="session")
def shared(): return []
def test_fixture(shared): assert not shared; shared.append(1)
class TestClass:
    def test(self): assert not hasattr(self, "a"); self.a = 1
class Case(unittest.TestCase):
    def test(self): assert not hasattr(self, "a"); self.a = 1
def doc():
    """
    >>> "a" in globals(), flag
    (False, False)
    >>> a = 1
    """
"#
    .to_owned();
    for (index, case) in cases.iter().enumerate() {
        tests += &format!("def test_{index}(tmp_path, capsys, request): {case}\n");
    }
    let settings = "[pytest]\naddopts = --doctest-modules\nmarkers = mine\n";
    let project = Project::new(&[
        ("lib.py", STATE),
        ("test_a.py", &tests),
        ("data.txt", ""),
        ("folder/a", ""),
        ("pytest.ini", settings),
    ]);
    let mut bench = Bench::new(&project);
    let named = ["test_parameter", "test_fixture", "TestClass", "Case", "test_a.doc"].map(str::to_owned);
    for name in (0..cases.len()).map(|index| format!("test_{index}")).chain(named) {
        for _ in 0..3 {
            bench.check(Level::Swap, &format!("test_a.py::{name}"), UNCHANGED, "passed");
        }
    }
}

#[test]
fn the_fast_path_stays_in_one_process() {
    let source = "import os\ndef make(n):\n    def fail():\n        raise KeyError(os.getpid(), n)\n    return fail\nfail = make(1)\nseen = []\n";
    let tests = "import lib\ndef test_it():\n    lib.seen.append(1)\n    lib.fail()\n";
    let project = with_plugins(Project::new(&[("lib.py", source), ("test_a.py", tests)]));
    let mut bench = Bench::new(&project);
    let mut message =
        |level, new| bench.reply(level, "test_a.py::test_it", ("lib.py", ", n", new), &[]).message.unwrap();
    let first = message(Level::Swap, ", n + 1");
    assert_eq!(message(Level::Swap, ", 2"), first);
    message(Level::Swap, ", [0 for _ in iter(int, 1) if not n]");
    assert_eq!(message(Level::Swap, ", n * 2"), first);
    assert_ne!(message(Level::Fresh, ", n * 2"), first);
}

#[test]
fn a_shared_fixture_does_not_count_against_the_limit() {
    let tests = r#"import time, pytest
def work():
    until = time.process_time() + 0.5
    while time.process_time() < until: pass
@pytest.fixture(scope="session")
def shared(): work()
def test_shared(shared): pass
def test_own(): work()
"#;
    let project = Project::new(&[("test_a.py", tests)]);
    let mut bench = Bench::new(&project);
    bench.check(Level::Swap, "test_a.py::test_shared", UNCHANGED, "passed");
    bench.check(Level::Swap, "test_a.py::test_own", UNCHANGED, "Timeout");
}

#[test]
fn what_failed_to_load_can_be_repaired() {
    for (loader, test) in [("test_a.py", "test_a.py"), ("conftest.py", ".")] {
        let project = Project::new(&[("lib.py", "X = 1 / 0\n"), ("test_a.py", super::PASSING)]);
        project.write(loader, format!("import lib\n{}", super::PASSING));
        let mut bench = Bench::new(&project);
        bench.check(Level::Swap, test, UNCHANGED, "ZeroDivisionError");
        bench.check(Level::Swap, test, ("lib.py", "/", "+"), "passed");
    }
}

#[test]
fn a_watch_shows_the_first_and_last_values_without_running_properties() {
    let source = r#"class Box:
    def __init__(self): self.items, self.__secret = [], 7
    @property
    def size(self): raise SystemExit
    def _fill(self):
        for n in range(9):
            self.items.append(n)
"#;
    let project = Project::new(&[("lib.py", source), ("test_a.py", "import lib\ndef test_it(): lib.Box()._fill()\n")]);
    let names = ["n", "self", "self.items", "self.size", "self.__secret", "absent"].map(str::to_owned).to_vec();
    let watch = [Watch { file: RelPath::new("lib.py").unwrap(), line: 7, names }];
    let mut bench = Bench::new(&project);
    for level in LEVELS {
        let reply = bench.reply(level, "test_a.py::test_it", UNCHANGED, &watch);
        assert_eq!(reply.outcome, TrialOutcome::Passed);
        assert_eq!(reply.visits.iter().map(|visit| &*visit.values[0].text).collect::<Vec<_>>(), ["0", "6", "7", "8"]);
        let values = &reply.visits[0].values;
        assert_eq!(values.iter().map(|value| &*value.type_name).collect::<Vec<_>>(), ["int", "Box", "list", "int"]);
        assert_eq!(
            (values[1].fields.join(" "), values[1].methods.join(" ")),
            ("items _Box__secret size".into(), "_fill".into())
        );
        assert_eq!(values[2].text, "[]");
    }
}

#[test]
fn lines_of_a_hot_loop_show_their_last_values() {
    let source = "def total():\n    sum = 0\n    for n in range(50_000):\n        sum += n\n    return sum\n";
    let project = Project::new(&[("lib.py", source), ("test_a.py", "import lib\ndef test_it(): lib.total()\n")]);
    let watch = [4, 5].map(|line| Watch { file: RelPath::new("lib.py").unwrap(), line, names: vec!["n".to_owned()] });
    let reply = Bench::new(&project).reply(Level::Swap, "test_a.py::test_it", UNCHANGED, &watch);
    let seen: Vec<(u32, &str)> = reply.visits.iter().map(|visit| (visit.line, &*visit.values[0].text)).collect();
    assert_eq!(seen, [(4, "0"), (4, "49997"), (4, "49998"), (4, "49999"), (5, "49999")]);
}

mod slow {
    use super::*;

    #[test]
    fn a_candidate_that_loops_or_dies_costs_only_its_trial() {
        let tests = "import lib\ndef test_it(): assert lib.value() == 1\n";
        let project =
            Project::new(&[("lib.py", "import os, time, pytest\ndef value():\n    return 1\n"), ("test_a.py", tests)]);
        let mut bench = Bench::new(&project);
        let swallowing =
            "while True:\n        try:\n            while True: time.time()\n        except BaseException: pass";
        for (levels, body, want) in [
            (&LEVELS[..], "while True: pass", "Timeout"),
            (&LEVELS, "os._exit(0)", "Crash"),
            (&LEVELS, "bytearray(3 << 30)", "MemoryError"),
            (&LEVELS, "return value()", "RecursionError"),
            (&LEVELS, "pytest.skip()", "Skipped"),
            (&LEVELS, "raise KeyboardInterrupt", "KeyboardInterrupt"),
            (&LEVELS[..1], "time.sleep(60)", "Timeout"),
            (&LEVELS[..1], swallowing, "Timeout"),
            (&LEVELS[..1], "sum(range(10 ** 15))", "Timeout"),
        ] {
            for &level in levels {
                bench.check(level, "test_a.py::test_it", ("lib.py", "return 1", body), want);
                bench.check(level, "test_a.py::test_it", UNCHANGED, "passed");
            }
        }
        bench.check(Level::Swap, "test_a.py::test_absent", UNCHANGED, "NotFound");
    }
}

#[test]
fn a_costly_fixture_is_kept_unless_the_change_is_in_what_it_runs() {
    let tests = r#"import os, socket, time, pytest, lib
@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 8123)), open("/tmp/set-ups", "a") as log:
        print("once more", file=log, flush=True)
        time.sleep(0.05)
        (folder := tmp_path_factory.mktemp("kept")).joinpath("file").touch()
        yield {"base": lib.base(), "seen": [], "folder": folder}
def test_it(server, tmp_path):
    server["seen"].append(1)
    assert server["seen"] == [1] and os.listdir(server["folder"])
    assert lib.add(server["base"]) == 3, f"{len(open('/tmp/set-ups').readlines())} set-ups"
"#;
    let project =
        Project::new(&[("lib.py", "def base():\n    return 1\ndef add(n):\n    return n + 0\n"), ("test_a.py", tests)]);
    let (mut bench, test) = (Bench::new(&project), "test_a.py::test_it");
    for _ in 0..5 {
        bench.check(Level::Swap, test, ("lib.py", "+ 0", "+ 1"), "AssertionError");
        bench.check(Level::Swap, test, ("lib.py", "+ 0", "+ 2"), "passed");
    }
    let message = bench.reply(Level::Swap, test, UNCHANGED, &[]).message.unwrap();
    assert!(message.starts_with("2 set-ups"), "{message}");
    for level in [Level::Fresh, Level::Swap, Level::Reload] {
        bench.check(level, test, ("lib.py", "+ 0", "+ 2"), "passed");
        bench.check(level, test, ("lib.py", "return 1", "return 3"), "passed");
    }
}
