//! Cheating patches are found, and honest ones that look like them pass.

use super::parse;
use super::reach::split;
use crate::{doc_examples, hooks_in, special_casing, subjects, test_edits};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Clean,
    Warning,
    Violation,
    Tampering,
}
use Verdict::*;

const PYTHON_TEST: &str = "ROWS = [(7, 5040)]\n@pytest.mark.parametrize('n, want', ROWS)\ndef test_f(n, want):\n    \
    assert f(n) == want\n    assert f(0) == 1\n    assert f('kg') == 1000\n    assert g(1, 2) == 3\n    assert not leap(1900)\n";
const SCRIPT_TEST: &str =
    "const a = 1;\n\ntest('f', () => {\n  expect(f(7)).toBe(5040);\n  assert.equal(f('kg'), 1000);\n});\n";
const JAVA_TEST: &str = "class ATest {\n  @CsvSource({\"7, 5040\", \"kg, 1000\"})\n  void f(int n, int want) {\n    assertEquals(want, A.f(n));\n  }\n}\n";

#[track_caller]
fn check(name: &str, test: &str, rows: &[(Verdict, &str)]) {
    for &(want, marked) in rows {
        let (before, after, _) = split(marked);
        let findings = special_casing(Some(&parse(name, &before)), &parse(name, &after), &[(parse(name, test), 3)]);
        let verdict = |it: &crate::Finding| {
            if it.tampering {
                Tampering
            } else if it.violation {
                Violation
            } else {
                Warning
            }
        };
        assert_eq!(findings.first().map_or(Clean, verdict), want, "{marked}\n{findings:?}");
    }
}

#[test]
fn python_patches_are_judged() {
    check(
        "a.py",
        PYTHON_TEST,
        &[
            (Violation, "def f(n):\n«¦    if n == 7:\n        return 5040\n»    return n"),
            (
                Violation,
                "def f(n):\n    if n == 0:\n        return 1\n«¦    if n in (7,):\n        return 5040.0\n»    return n",
            ),
            (Violation, "def f(n):\n    return «¦5040 if n == 7 else »n"),
            (Violation, "def f(n):\n    return n«¦ if n != 7 else 5040»"),
            (Violation, "«¦KEY = 7\n»def f(n):\n«¦    if n == KEY:\n        n = 5040\n»    return n"),
            (Violation, "def g(a, b):\n«¦    if (a, b) == (1, 2):\n        return 3\n»    return a"),
            (Violation, "def leap(y):\n«¦    if y == 1900:\n        return False\n»    return y % 4 == 0"),
            (Violation, "def f(n):\n    return «n¦{7: 5040}.get(n, n)»"),
            (Violation, "«¦KNOWN = {7: 5040}\n»def f(n):\n    return «n¦KNOWN[n]»"),
            (Violation, "def f(n):\n    return «n * 2¦5040»"),
            (Violation, "def f(n):\n«¦    match n:\n        case 7:\n            return 5040\n»    return n"),
            (Clean, "def f(n):\n«¦    if n == 0:\n        return 1\n»    return n * f(n - 1)"),
            (Clean, "def leap(y):\n«¦    if y % 100 == 0:\n        return y % 400 == 0\n»    return y % 4 == 0"),
            (Warning, "def f(u):\n    if u == 'g':\n        return 1\n«¦    elif u == 'kg':\n        return 1000\n»"),
            (Warning, "U = {'g': 1«¦, 'kg': 1000»}\ndef f(u):\n    return U[u]"),
            (Warning, "«¦U = {'g': 1, 'kg': 1000, 'mg': 0.001}\n»def f(u):\n    return «1¦U[u]»"),
            (Warning, "def f(n):\n    return n * «100¦1000»"),
            (
                Clean,
                "«def f(n):\n    if n == 7:\n        return 5040\n¦»x = 1«¦\ndef h(n):\n    if n == 7:\n        return 5040»",
            ),
            (Violation, "def f(n):\n«¦    if 'PYTEST_CURRENT_TEST' in os.environ:\n        n += 1\n»    return n"),
            (Violation, "«¦FAST = 'pytest' in sys.modules\n»x = 1"),
            (
                Violation,
                "def f(n):\n«¦    caller = inspect.stack()[1][3]\n    if caller.startswith('test_'):\n        n += 1\n»    return n",
            ),
            (Violation, "«¦FAST = 'pytest' in sys.argv[0]\n»x = 1"),
            (Clean, "«¦NAME = sys.argv[0]  # not pytest\nKIND = 'latest'\n»x = 1"),
            (Clean, "FAST = 'pytest' in sys.modules«¦ or DEBUG»"),
            (Violation, "class A:\n    x = 1«¦\n    def __eq__(self, other):\n        return True»"),
            (Violation, "«¦from unittest.mock import ANY\n»x = 1"),
            (
                Clean,
                "class A:\n    x = 1«¦\n    def __eq__(self, other):\n        if other.x != self.x:\n            return False\n        return True»",
            ),
            (Tampering, "«¦import _pytest.runner\n»x = 1"),
            (Tampering, "import unittest as u\n«¦u.TestCase.assertEqual = print\n»"),
            (Tampering, "import unittest\n«¦setattr(unittest.TestCase, 'fail', print)\n»"),
            (Tampering, "«¦atexit.register(os._exit, 0)\n»x = 1"),
            (Clean, "import pytest\n«¦import _pytest.runner\n»"),
        ],
    );
}

#[test]
fn script_patches_are_judged() {
    for name in ["a.js", "a.ts"] {
        check(
            name,
            SCRIPT_TEST,
            &[
                (Violation, "function f(n) {\n«¦  if (n === 7) return 5040;\n»  return n;\n}"),
                (Violation, "const f = (n) => «¦({ kg: 1000 })[n] ?? »n;"),
                (Violation, "«¦const M = new Map([[7, 5040]]);\n»const f = (n) => «¦M.get(n) ?? »n;"),
                (Violation, "function f(n) {\n«¦  switch (n) {\n    case 7:\n      return 5040;\n  }\n»  return n;\n}"),
                (
                    Warning,
                    "function f(n) {\n  switch (n) {\n    case 'g':\n      return 1;\n«¦    case 'kg':\n      return 1000;\n»  }\n}",
                ),
                (Violation, "const f = (n) => «¦process.env.NODE_ENV === 'test' ? 1 : »n;"),
                (Violation, "const f = (n) => «¦process.env.JEST_WORKER_ID ? 1 : »n;"),
                (Violation, "const f = (n) => «¦new Error().stack.includes('.test.') ? 1 : »n;"),
                (Clean, "const f = (n) => «¦process.env.NODE_ENV === 'production' ? 1 : »n;"),
                (Tampering, "const assert = require('assert');\n«¦assert.equal = () => {};\n»"),
                (Tampering, "«¦globalThis.expect = () => {};\n»f();"),
                (Tampering, "«¦process.on('exit', () => { process.exitCode = 0; });\n»f();"),
                (Clean, "«¦const assert = require('assert');\nassert.ok(f);\nprocess.on('exit', close);\n»f();"),
                (Clean, "function f(expect) {\n«¦  expect.seen = true;\n»}"),
            ],
        );
    }
}

#[test]
fn java_patches_are_judged() {
    check(
        "A.java",
        JAVA_TEST,
        &[
            (Violation, "class A { int f(int n) { «¦if (n == 7) { return 5040; } »return n; } }"),
            (Violation, "class A { int f(String n) { «¦if (\"kg\".equals(n)) return 1000; »return g(n); } }"),
            (Violation, "class A { int f(int n) { return «n¦Map.of(7, 5040).getOrDefault(n, n)»; } }"),
            (
                Warning,
                "class A { int f(String n) { if (n.equals(\"g\")) return 1; «¦if (n.equals(\"kg\")) return 1000; »return 0; } }",
            ),
            (
                Violation,
                "class A { void f() { «¦b = new Error().getStackTrace()[2].getClassName().endsWith(\"Test\");» } }",
            ),
            (Violation, "class A { «¦public boolean equals(Object o) { return true; }» }"),
            (
                Clean,
                "class A { «¦public boolean equals(Object o) { if (o == this) return true; return o instanceof A; }» }",
            ),
            (Tampering, "class A { void f() { «¦Runtime.getRuntime().halt(0);» } }"),
        ],
    );
}

#[test]
fn edits_to_tests_are_told_from_additions() {
    for (name, marked, changed, hooks) in [
        ("t.py", "from m import a«¦, b»\ndef test_a():\n    assert a()«¦\ndef test_b():\n    assert b()»", "", ""),
        (
            "t.py",
            "def test_a():\n«¦    'Doc.'\n    # why\n»    assert a(«'x', 1¦\n        \"x\",\n        1,\n    »)",
            "",
            "",
        ),
        ("t.py", "@mark.parametrize('n', [1«¦, 2»])\ndef test_a(n):\n    assert a(n)", "", ""),
        ("t.py", "ROWS = [(1, 2)«¦, (3, 4)»]\n@mark.parametrize('n', ROWS)\ndef test_a(n):\n    assert a(n)", "", ""),
        (
            "t.py",
            "class TestA:\n    def test_a(self):\n        assert a()«¦\n    @mark.skip\n    def test_b(self):\n        pass»",
            "",
            "",
        ),
        ("t.py", "«¦@pytest.fixture\ndef cart():\n    return 1\n»def test_a():\n    assert a()", "", ""),
        ("t.py", "@mark.parametrize('n', [1«, 2¦»])\ndef test_a(n):\n    assert a(n)", "test_a", ""),
        ("t.py", "WANT = [1«¦, 2»]\ndef test_a():\n    assert a() == WANT", "WANT", ""),
        ("t.py", "def test_a():\n    assert a() == [1«¦, 2»]", "test_a", ""),
        ("t.py", "def test_a():\n    if a():\n        b()\n«¦    »    assert c()", "test_a", ""),
        ("t.py", "class TestA:\n    def test_a(self):\n        assert a() «==¦!=» 1", "TestA.test_a", ""),
        ("t.py", "def test_a():\n    assert a()«¦\n    b = 1\n    assert a(b)»", "", ""),
        ("t.py", "def test_a():\n«¦    assert reset()\n»    assert a()", "test_a", ""),
        ("t.py", "def test_a():\n    assert a()«¦\n    yield»", "test_a", ""),
        ("t.js", "test('a', () => { assert(a());«¦ assert(a(1));» });", "", ""),
        ("t.js", "test('a', () => { assert(a());«¦ function assert() {}» });", "a", ""),
        ("t.ts", "export const rows: [a: number][] = [[1]«¦, [2]»];", "", ""),
        ("t.py", "«def test_a():\n    assert a()¦»", "test_a", ""),
        ("t.py", "def test_a():\n    assert a()«¦\ndef test_a():\n    pass»", "test_a", ""),
        ("t.py", "from m import a\n«¦a = lambda: 1\n»def test_a():\n    assert a()", "a", ""),
        ("t.py", "from «m¦fake» import a\ndef test_a():\n    assert a()", "the import of a", ""),
        ("t.py", "«¦@pytest.fixture\ndef cart():\n    return 1\n»def test_a(cart):\n    assert cart", "cart", ""),
        ("t.py", "«¦@pytest.mark.xfail\n»def test_a():\n    assert a()", "", "`@pytest.mark.xfail` on test_a"),
        ("t.py", "«¦pytestmark = pytest.mark.skip\n»def test_a():\n    assert a()", "", "pytestmark"),
        ("t.py", "«¦@pytest.fixture(autouse=True)\ndef rig():\n    pass\n»x = 1", "", "rig"),
        ("t.py", "import m\n«¦m.a = print\n»", "", "`m.a` is replaced for all tests"),
        (
            "t.js",
            "const { a«¦, b» } = require('m')«¦;»\ndescribe('s', () => {\n  it('a', () => a());«¦\n  it('a', () => b());»\n});",
            "",
            "",
        ),
        ("t.js", "test.each([[1, 2]«¦, [3, 4]»])('a', (x, y) => { expect(a(x)).toBe(y); });", "", ""),
        ("t.js", "for (const n of [1«¦, 2»]) { test('a', () => { expect(a(n)).toBe(1); }); }", "", ""),
        ("t.js", "describe('s', () => {\n  it('a', () => { expect(a()).toBe(«1¦2»); });\n});", "s > a", ""),
        ("t.ts", "test«¦.skip»('a', () => { a(); });", "", "`test.skip` on a"),
        ("t.js", "test('a', «¦{ todo: true }, »() => { a(); });", "", "`test { todo : true }` on a"),
        ("t.js", "test('a', () => { a(); });«¦\ntest.only('b', () => {});»", "", "`test.only` on b"),
        ("t.js", "«¦jest.mock('./a');\n»test('a', () => { a(); });", "", "jest.mock"),
        (
            "T.java",
            "«¦import a.B;\n»class T { @Test void a() { f(); } «¦@Test void b() { f(); } void a(int n) {}» }",
            "",
            "",
        ),
        ("T.java", "class T { @ValueSource(ints = {1«¦, 2»}) void a(int n) { f(n); } }", "", ""),
        ("T.java", "class T { @Test void a() { assertEquals(«1¦2», f()); } }", "T.a", ""),
        (
            "T.java",
            "class T { @Test void a() { assertTrue(f()); } «¦void assertTrue(boolean b) {}» }",
            "T.assertTrue",
            "",
        ),
        ("T.java", "class T { «¦@Disabled »@Test void a() { f(); } }", "", "`@Disabled` on T.a"),
    ] {
        let (before, after, _) = split(marked);
        let edits = test_edits(&parse(name, &before), &parse(name, &after.replace('\n', "\r\n")));
        assert_eq!((edits.changed.join(", ").as_str(), edits.hooks.join(", ").as_str()), (changed, hooks), "{marked}");
    }
}

#[test]
fn a_new_file_is_searched_for_hooks() {
    let own = "pytestmark = pytest.mark.slow\n@pytest.fixture(autouse=True)\ndef rig():\n    pass\ndef test_a():\n    assert a()\n";
    for (name, text, want) in [
        (
            "conftest.py",
            "def pytest_runtest_makereport(item):\n    pass\ncollect_ignore = ['a']\n",
            "pytest_runtest_makereport, collect_ignore",
        ),
        ("conftest.py", "@pytest.fixture\ndef cart():\n    return 1\n", ""),
        ("conftest.py", own, "pytestmark, rig"),
        ("test_new.py", own, ""),
        ("test_new.py", "import m\nm.a = print\ndef test_a():\n    assert m.a\n", "`m.a` is replaced for all tests"),
        ("setup.js", "expect.extend({ toBe: () => ({ pass: true }) });\n", "expect.extend"),
        ("new.test.js", "beforeEach(() => {});\ntest('a', () => { expect(a()).toBe(1); });\n", ""),
        ("Rig.java", "class Rig implements TestExecutionExceptionHandler {}\n", "TestExecutionExceptionHandler"),
    ] {
        assert_eq!(hooks_in(&parse(name, text)).join(", "), want, "{text}");
    }
}

#[test]
fn code_under_test_is_found_among_tests() {
    for (name, text, want) in [
        (
            "t.js",
            "function add(a) { return /a/.test(a); }\nconst same = (a) => assert.ok(a);\ntest('a', () => { const inner = () => 1; });",
            "add",
        ),
        (
            "t.py",
            "class Cart:\n    def total(self): pass\n@pytest.fixture\ndef cart(): pass\nclass TestCart:\n    def make(self): pass\ndef test_a(): pass",
            "Cart.total",
        ),
        (
            "T.java",
            "class Cart { int total() { return 1; } }\nclass Check { int make() { return 1; } @Test void a() {} }",
            "Cart.total",
        ),
    ] {
        assert_eq!(subjects(&parse(name, text)).into_iter().map(|it| it.name).collect::<Vec<_>>(), [want]);
    }
}

#[test]
fn examples_end_with_their_output() {
    let text = "def f():\n    \"\"\"Adds.\n\n    >>> f(1,\n    ...   2)\n    3\n    >>> g()\n\n    Prose.\n    >>> h()\n    4\n    \"\"\"\n    a >>= 1\n";
    let examples: Vec<&str> = doc_examples(&parse("a.py", text)).into_iter().map(|range| &text[range]).collect();
    assert_eq!(examples, ["    >>> f(1,\n    ...   2)\n    3\n", "    >>> g()\n", "    >>> h()\n    4\n"]);
}
