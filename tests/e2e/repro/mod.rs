//! From a bug report to a failing test, and on to the fix.

mod command;
mod cost;
mod full;
mod node;
mod python;
mod readings;

use crate::support::{Project, Ran};

/// A library whose source is `[[broken|fixed]]` wherever it has a bug.
struct Library {
    project: Project,
    file: &'static str,
    source: &'static str,
}

impl Library {
    fn new(project: Project, file: &'static str, source: &'static str) -> Library {
        let library = Library { project, file, source };
        library.set_fixed(false);
        library
    }

    fn set_fixed(&self, fixed: bool) {
        let pick = |(index, part): (usize, &'static str)| match part.split_once("]]").filter(|_| index > 0) {
            Some((choice, rest)) => [choice.split('|').nth(usize::from(fixed)).unwrap(), rest].concat(),
            None => part.to_owned(),
        };
        self.project.write(self.file, self.source.split("[[").enumerate().map(pick).collect::<String>());
    }

    #[track_caller]
    fn run(&self, command: &str, report: impl AsRef<[u8]>, flags: &[&str]) -> Ran {
        let file = self.project.outer.path().join("report.md");
        std::fs::write(&file, report).unwrap();
        self.project.run(&[&[command, "--report", file.to_str().unwrap()], flags].concat())
    }

    /// The report gives a test with these lines, in order, where `!` marks text that it must not hold. With the fix
    /// that test passes, and the report no longer reproduces.
    #[track_caller]
    fn reproduces(&self, report: &str, lines: &[&str]) -> Ran {
        let ran = self.run("repro", report, &["--apply"]).is("reproduced");
        has_lines(&ran, lines);
        self.set_fixed(true);
        let reproduction = &ran.json["reproduction"];
        let ids = ["tests", "guards"].iter().flat_map(|field| reproduction[field].as_array().unwrap());
        let selected = ids.flat_map(|id| ["--test", id.as_str().unwrap()]);
        self.project.run(&["test"].into_iter().chain(selected).collect::<Vec<_>>()).is("passing");
        self.project.run(&["undo"]).is("undone");
        assert_ne!(self.run("repro", report, &[]).json["outcome"], "reproduced", "on the fixed code: {report}");
        self.set_fixed(false);
        ran
    }
}

#[track_caller]
fn has_lines(ran: &Ran, lines: &[&str]) {
    let (added, patch) = (ran.added(), ran.json["patch"].as_str().unwrap());
    let mut rest = added.iter();
    for line in lines {
        match line.strip_prefix('!') {
            Some(text) => assert!(!patch.contains(text), "`{text}` is in\n{patch}"),
            None => assert!(rest.any(|added| added == line), "`{line}` is not in\n{patch}"),
        }
    }
}

const SHOP: &str = r#"SEEN = {}


class Cart:
    def __init__(self):
        self.prices = []

    def add(self, price):
        self.prices.append(price)

    def count(self):
        return len(self.prices)

    def total(self, tax=0):
        return sum(self.prices) [[-|+]] tax

    def mean(self):
        return sum(self.prices) / [[len(self.prices)|max(len(self.prices), 1)]]


class Tags:
    def __init__(self):
        self.names = []

    def add(self, name):
        self.names.append(name)

    def joined(self):
        return ",".join([[self.names|map(str, self.names)]])


def slug(title):
    return "-".join(title.lower().split([[" "|]]))


def portion(amount, parts):
    if parts [[< -9|< 0]]:
        raise ValueError("parts must not be negative")
    return amount // parts


def label(key):
    return SEEN.setdefault([[key|repr(key)]], str(key))


def counter():
    calls = []
    return lambda: [[len(calls)|calls.append(1) or len(calls)]]


def receipt(names):
    return "\n".join(f"{n}. {name}" for n, name in enumerate(names, [[0|1]]))


def digits(number):
    count = 0
    while number[[ != 0| not in (0, -1)]]:
        number //= 10
        count += 1
    return count


def started_by(name):
    return any(name == frame.name for frame in __import__("traceback").extract_stack())
"#;

const SHOP_TESTS: &str = r#"import pytest

from shop import Cart, slug


@pytest.fixture
def full_cart():
    cart = Cart()
    cart.add(30)
    return cart


def test_total(full_cart):
    assert full_cart.total() == 30


def test_slug():
    assert slug("Red Hat") == "red-hat"
"#;

fn shop() -> Library {
    let files = [
        ("pytest.ini", "[pytest]\npythonpath = .\n"),
        ("shop/__init__.py", "from .goods import Cart, Tags, slug\n"),
        ("tests/test_shop.py", SHOP_TESTS),
    ];
    Library::new(Project::new(&files), "shop/goods.py", SHOP)
}

const TOTAL: &str = "\
# Tax is taken off

```python
cart = Cart()
cart.add(100)
print(cart.count())
other = slug('not needed')
print(cart.total(10))  # 90, expected 110
```
";
