//! Replay on a pytest worker.

use redgreen_core::Cancel;
use redgreen_runners::VersionStatus::{Invalid, Ok as Ran, Unsupported};
use redgreen_runners::{Level, Trial, TrialOutcome};

use super::{Bench, TEST_LIMIT_MS, agreement, check, ids, input, recorded};
use crate::support::{Project, tool};

const SHOP: &str = r#"import asyncio, dataclasses, enum, functools, itertools, time
import limits
from limits import DOUBLE
RATE = 2
SEEN = {}
TICKETS = itertools.count()
def pages(total, size=5):
    if total < 0:
        raise ValueError(total)
    return total // size
class Kind(enum.Enum):
    BOOK = 1
@dataclasses.dataclass(frozen=True)
class Item:
    price: int
class Cart:
    __slots__ = ("items",)
    MOST = 3
    def __init__(self, items):
        self.items = items # keep
    def add(self, item):
        self.items.append(item)
        return len(self.items) < self.MOST
    @property
    def total(self):
        return sum(item.price for item in self.items)
    @staticmethod
    def half(n):
        return n / 2
    @classmethod
    def of(cls, *prices, **options):
        return cls([Item(price) for price in prices])
def shipping(total, rate=RATE):
    return 0 if total > DOUBLE else limits.fee(total) * rate
def twins(first, second):
    first.append(1)
    return second
def logged(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return [function(*arguments)]
    return wrapper
@logged
def wrapped(n):
    return n + 1 # wrapped
@functools.lru_cache(maxsize=None)
def steps(n):
    return 1 if n < 2 else n * steps(n - 1)
def remembered(n):
    if n not in SEEN:
        SEEN[n] = n + 2
    return SEEN[n]
def adder(step):
    def bump(n):
        return n + step
    return bump
def upto(n):
    yield from range(n)
async def later(n):
    await asyncio.sleep(0)
    return n + 3
def ticket(kind):
    return next(TICKETS) if kind == "new" else kind
def echo(text):
    print(text)
    return text # echo
def now(offset):
    return time.time() + offset
def save(path):
    with open(path, "w") as file:
        file.write("x")
"#;

const LIMITS: &str = "FREE = 50\nDOUBLE = FREE * 2\ndef fee(total):\n    return 5\n";

const TESTS: &str = r#"import asyncio, os, pytest
from unittest import mock
from shop import *
@pytest.fixture
def cart():
    return Cart([Item(3)])
def test_pages():
    assert pages(11) == 3
def test_more_pages():
    assert pages(11) + pages(4, 2) == 4
def test_cart(cart):
    assert cart.add(Item(4)) and cart.total == 7 and Cart.half(4) == 2 and Cart.of(1, 2, a=1)
def test_rest():
    assert not SEEN and not os.path.exists("saved")
    assert (shipping(70), wrapped(1), steps(3), remembered(1), adder(5)(1)) == (10, [2], 6, 3, 6)
    assert list(upto(2)) == [0, 1] and asyncio.run(later(1)) == 4
    assert (ticket("new"), ticket("old")) == (0, "old")
    echo("a'\"\n\\\0\ud800é"), echo(None), echo({1: {2.0}}), echo(mock.Mock()), echo(x for x in "")
    with mock.patch("time.time", return_value=100):
        assert now(1) == 101
    save("saved")
    both = []
    assert twins(both, both) == [1]
@pytest.mark.parametrize("n", range(12))
def test_many(n):
    for size in range(1, 10):
        pages(n, size)
"#;

const FILE: &str = "shop.py";
const PAGES: [&str; 2] = ["test_shop.py::test_pages", "test_shop.py::test_more_pages"];
const CART: [&str; 1] = ["test_shop.py::test_cart"];
const REST: [&str; 1] = ["test_shop.py::test_rest"];

fn project() -> Project {
    Project::new(&[(FILE, SHOP), ("limits.py", LIMITS), ("test_shop.py", TESTS)])
}

fn check_inputs(bench: &mut Bench) {
    let edits = [("total // size", "-(-total // size)"), ("total // size", "total //"), ("size=5", "size=2")];
    let mut request = bench.request(FILE, "def pages", "pages", &edits);
    request.numbers = vec![100.0];
    let replayed = bench.replay(&PAGES, &request);
    assert_eq!(replayed.versions, [Ran, Ran, Invalid, Ran]);
    assert_eq!(recorded(&replayed), ["pages(11)", "pages(4, size=2)"]);
    assert_eq!(input(&replayed, "pages(11)").tests, ids(&PAGES));
    check(&replayed, "pages(11)", &["2", "3", "-", "5"]);
    check(&replayed, "pages(101)", &["20", "21", "-", "50"]);
    check(&replayed, "pages(-11)", &["raised ValueError", "raised ValueError", "-", "raised ValueError"]);
    assert_eq!(agreement(&replayed, "pages(10)"), [true, true, false, false]);
    assert!(replayed.inputs.iter().all(|input| input.is_source && input.steady));

    let replayed = bench.replay(&PAGES, &bench.request(FILE, "def pages", "pages", &[]));
    check(&replayed, "pages(11, size=0)", &["error ZeroDivisionError"]);
    let replayed = bench.replay(&["test_shop.py::test_many"], &bench.request(FILE, "def pages", "pages", &[]));
    assert_eq!(recorded(&replayed).len(), 48);
    assert_eq!(recorded(&replayed)[11], "pages(11, size=1)");
    assert_eq!(replayed.inputs.len(), 200);

    let replayed = bench.replay(&REST, &bench.request(FILE, "def echo", "echo", &[]));
    let text = r#"'a\'"\n\\\x00\ud800é'"#;
    assert_eq!(recorded(&replayed), [format!("echo({text})").as_str(), "echo(None)", "echo({1: {2.0}})"]);
    check(&replayed, &format!("echo({text})"), &[text]);

    let replayed = bench.replay(&REST, &bench.request(FILE, "def ticket", "ticket", &[]));
    assert!(!input(&replayed, "ticket('new')").steady && input(&replayed, "ticket('old')").steady);
    assert!(bench.replay(&REST, &bench.request(FILE, "def save", "save", &[])).inputs.is_empty());
}

fn check_kinds_of_function(bench: &mut Bench) {
    let added = "True; self = Cart(items=[Item(price=3), Item(price=4)])";
    let both = "Cart(items=[Item(price=3), Item(price=4)])";
    for (tests, declaration, name, edit, call, want) in [
        (
            CART,
            "def add(",
            "add",
            ("self.items.append(item)", "pass"),
            "Cart(items=[Item(price=3)]).add(Item(price=4))",
            [added, "True"],
        ),
        (
            CART,
            "def __init__",
            "__init__",
            ("items # keep", "[]"),
            "Cart([Item(price=3)])",
            ["Cart(items=[Item(price=3)])", "Cart(items=[])"],
        ),
        (CART, "@property", "total", ("sum(", "max("), &format!("{both}.total"), ["7", "4"]),
        (CART, "@staticmethod", "half", ("n / 2", "n // 2"), "Cart.half(4)", ["2.0", "2"]),
        (CART, "@classmethod", "of", ("cls([", "len(["), "Cart.of(1, a=1)", ["Cart(items=[Item(price=1)])", "1"]),
        (REST, "@logged", "wrapped", ("n + 1 #", "n #"), "wrapped(1)", ["2", "1"]),
        (REST, "@functools.lru", "steps", ("1 if n", "2 if n"), "steps(3)", ["6", "12"]),
        (REST, "def remembered", "remembered", ("n + 2", "n"), "remembered(1)", ["3", "1"]),
        (REST, "def bump", "bump", ("n + step", "n"), "bump(1)", ["6", "1"]),
        (REST, "def upto", "upto", ("range(n)", "range(1, n)"), "upto(2)", ["[0, 1]", "[1]"]),
        (REST, "def later", "later", ("n + 3", "n"), "later(1)", ["4", "1"]),
        (REST, "def now", "now", ("+ offset", "- offset"), "now(1)", ["101", "99"]),
        (
            REST,
            "def twins",
            "twins",
            ("first.append(1)", "pass"),
            "twins([], [])",
            ["[1]; first = [1], second = [1]", "[]"],
        ),
    ] {
        let replayed = bench.replay(&tests, &bench.request(FILE, declaration, name, &[edit]));
        check(&replayed, call, &want);
        assert_eq!(agreement(&replayed, call), [true, false], "{call}");
        let is_source = ["half", "of", "steps", "remembered", "now"].contains(&name);
        assert_eq!(input(&replayed, call).is_source, is_source, "{call}");
    }
}

fn check_changes_elsewhere(bench: &mut Bench) {
    let edits = [("RATE = 2", "import math\nRATE = math.floor(3.5)"), ("BOOK = 1", "BOOK = 2"), ("@logged", "@abs")];
    let mut request = bench.request(FILE, "def shipping", "shipping", &edits);
    request.versions.push(vec![bench.change("limits.py", "FREE = 50", "FREE = 5")]);
    request.versions.push(vec![bench.change("limits.py", "return 5", "return 6")]);
    let replayed = bench.replay(&REST, &request);
    assert_eq!(replayed.versions, [Ran, Ran, Unsupported, Unsupported, Ran, Ran]);
    check(&replayed, "shipping(70)", &["10", "15", "-", "-", "0", "12"]);

    // The trial's own change moves the function, and is in no version.
    let changes = [bench.change(FILE, "return total // size", "more = 1\n    return total // size + more")];
    for level in [Level::Swap, Level::Reload] {
        let tests = ids(&[PAGES[0], CART[0]]);
        let trial = Trial { changes: &changes, tests: &tests, level, timeout_ms: TEST_LIMIT_MS, watch: &[] };
        for (name, call, want) in [("pages", "pages(11)", "2"), ("half", "Cart.half(4)", "2.0")] {
            let request = bench.request(FILE, &format!("def {name}"), name, &[]);
            let replayed = bench.worker.replay(&trial, &request, &Cancel::default()).unwrap().unwrap();
            check(&replayed, call, &[want]);
        }
    }
}

fn check_hangs(bench: &mut Bench) {
    let stubborn = "while True:\n        try:\n            while True: pass\n        except BaseException: pass";
    let bodies = ["while True: pass", "time.sleep(60)", stubborn, "exit(1)", "return sum(range(10**12))"];
    let mut request = bench.request(FILE, "def pages", "pages", &bodies.map(|body| ("return total // size", body)));
    request.inputs = 1;
    let replayed = bench.replay(&PAGES, &request);
    check(&replayed, "pages(11)", &["2", "hang", "hang", "hang", "error SystemExit", "hang"]);
}

fn check_all(project: &Project) {
    let mut bench = Bench::start(project, &["."]);
    check_inputs(&mut bench);
    check_kinds_of_function(&mut bench);
    check_changes_elsewhere(&mut bench);
    check_hangs(&mut bench);
    assert_eq!(bench.trial(&REST), TrialOutcome::Passed);
}

#[test]
fn versions_run_on_recorded_calls_and_leave_no_trace() {
    check_all(&project());
}

mod slow {
    use super::*;

    #[test]
    fn the_oldest_and_the_newest_python_replay_alike() {
        for python in ["python-oldest", "python-newest"] {
            check_all(&project().with("VIRTUAL_ENV", tool(python)));
        }
    }
}
