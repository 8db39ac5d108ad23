//! Reports read against small projects, with nothing run.

use proptest::prelude::*;
use redgreen_core::{Cancel, Outcome, RelPath};
use redgreen_syntax::{Kind, Source};

use super::*;

struct Files(Vec<RelPath>, Vec<(&'static str, &'static str)>);

impl Tree for Files {
    fn files(&self) -> &[RelPath] {
        &self.0
    }

    fn text(&self, path: &RelPath) -> Option<String> {
        self.1.iter().find(|(name, _)| *name == path.as_str()).map(|(_, text)| (*text).to_owned())
    }
}

type Project = &'static [(&'static str, &'static str)];

const PYTHON: Project = &[
    ("src/shop/__init__.py", "from .cart import total\n"),
    ("src/shop/cart.py", "def total(items):\n    return 0\n\ndef label(text):\n    return text\n"),
    ("tests/test_cart.py", "from shop import total\n\ndef test_total():\n    assert total([]) == 0\n"),
];
const NODE: Project = &[
    ("package.json", r#"{"name": "shop", "main": "lib/index.js", "scripts": {"test": "node --test"}}"#),
    ("lib/index.js", "exports.total = () => 0;\nexports.label = (text) => text;\n"),
    ("test/index.test.js", "const { test } = require(\"node:test\");\ntest(\"loads\", () => {\n  f();\n});\n"),
];
const JAVA: Project = &[
    (
        "src/main/java/shop/Cart.java",
        "package shop;\nclass Cart {\n  static String label(String text) { return text; }\n}\n",
    ),
    (
        "src/test/java/shop/CartTest.java",
        "package shop;\nimport org.junit.Test;\npublic class CartTest {\n  @Test public void a() {}\n}\n",
    ),
];

fn draft(project: &[(&'static str, &'static str)], report: &str) -> Result<TestFile, NoTest> {
    let mut paths: Vec<RelPath> = project.iter().map(|(name, _)| RelPath::new(name).unwrap()).collect();
    paths.sort();
    let resolved = ResolvedReport::read(
        &ReportText::decode(report.as_bytes()).unwrap(),
        &Files(paths, project.to_vec()),
        &Cancel::default(),
    )?;
    resolved.scratch();
    Ok(resolved.judge(None)?.file(false))
}

#[track_caller]
fn check(project: &[(&'static str, &'static str)], rows: &[(&str, &str)]) {
    for (report, want) in rows {
        let file = draft(project, report).unwrap_or_else(|verdict| panic!("{report}\n{verdict:?}"));
        assert!(format!("{}\n{}", file.path, file.text).contains(want), "{report}\n{}\n{}", file.path, file.text);
    }
}

#[test]
fn every_way_to_say_it_gives_the_same_assertion() {
    let reports = [
        "total([1, 2]) gives 4 instead of 3",
        "`total([1, 2])` returns `4`. It should be `3`.",
        "```python\nprint(total([1, 2]))  # 4, expected 3\n```",
        "```python\nprint(f'sum: {total([1, 2])}')\n# Expected: 3\n# Actual: 4\n```",
        "    >>> total([1, 2])\n    4\n\nI would expect 3.",
        "```\nIn [1]: total([1, 2])\nOut[1]: 4\n```\nIn 1.2 this returned `3`.",
        "### Code\n```py\nprint(total([1, 2]))\n```\n<!-- Expected: 9 -->\n### Expected\n3\n### Actual\n4",
        "**Steps:** call `total([1, 2])`\n\n**Expected:** `3`\n\n**Actual:** `4`",
        "| call | expected | actual |\n|---|---|---|\n| `total([1, 2])` | `3` | `4` |",
        "```sh\n$ pip install shop\n$ python -c \"from shop import *; print(total([1, 2]))\"\n4\n```\nShould be 3.",
        "```python\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(3, total([1, 2]))\n```",
        "```python\ndef main():\n    try:\n        print(total([1, 2]))\n    except E:\n        pass\nmain()\n```\nPrints 4, not 3.",
        "```python\nprint(total([1]))\nprint(total([1, 2]))\n```\nOutput:\n```\n1\n4\n```\nThe second line should be `3`.",
        "## What did you expect?\nOutput to be:\n`3`\n## What happened?\nOutput was:\n`4`\n## Code\n`total([1, 2])`",
        "```python\nprint(total([1, 2]))\n>> 4 # expected 3\n```",
        "I would expect\n```python\ntotal([1, 2])\n```\nto be `3`, see [the docs](https://example.invalid).",
        "This works:\n```python\ntotal([2, 2])  # 4\n```\nThis fails:\n```python\ntotal([1, 2])  # 4\n```\nExpected 3.",
        ">>> total([1, 2])\n4\n>>> total([3])\n3\n\nBoth calls should return `3`.",
        "My page shows 500 instead of 200.\n```python\ntotal([1, 2])  # KeyError\n```\nI expected `3`.",
        "# total([1, 5]) gives 4\n```python\ntotal([1, 2])  # 4\n```\nExpected 3.\n## Workaround\n```python\nsum([1, 2])  # 3\n```",
    ];
    check(PYTHON, &reports.map(|report| (report, "    assert total([1, 2]) == 3\n")));
}

#[test]
fn a_test_takes_the_habits_of_its_project() {
    let report = "`label(\"a\")` returns `\"a\"` instead of `\"b\"`.";
    check(
        PYTHON,
        &[(report, "tests/test_label.py\nfrom shop.cart import label\n\n\ndef test_label_of_a_gives_b():\n")],
    );
    check(NODE, &[(report, "const { label } = require(\"../lib/index.js\");\n\ntest(\"label(\\\"a\\\") gives")]);
    check(
        JAVA,
        &[(
            report,
            "  @Test\n  public void labelOfAGivesB() throws Exception {\n    assertEquals(\"b\", label(\"a\"));",
        )],
    );
    let guided = [PYTHON, &[("CONTRIBUTING.md", "Be kind. Regression tests go in `tests/bugs/`.")]].concat();
    check(&guided, &[(report, "tests/bugs/test_label.py\n")]);
    let classic = ("test.py", "import unittest\n\nclass T(unittest.TestCase):\n    def test_a(self):\n        pass\n");
    check(
        &[PYTHON[1], classic],
        &[(report, "(unittest.TestCase):\n    def test_label_of_a_gives_b(self):\n        self.assertEqual(")],
    );
}

#[test]
fn code_keeps_its_meaning_inside_a_test() {
    check(
        PYTHON,
        &[("```python\ntext = '''a\n  b'''\nlabel(text)  # 1, expected 2\n```", "    text = '''a\n  b'''\n")],
    );
    let related = "```js\n// after should be equal to before\nconst before = [1]\nconst after = label(before)\n```";
    check(NODE, &[(related, "assert.deepStrictEqual(after, before);")]);
    let twice =
        "```js\nconst a = label(1)\n```\n```js\nconst a = label(2)\nconsole.log(total({ a })) // 1, expected 2\n```";
    check(NODE, &[(twice, "  const a2 = label(2);\n  assert.strictEqual(total({ a: a2 }), 2);")]);
}

#[test]
fn a_trace_alone_is_located_or_stale() {
    let trace = |function| {
        format!(
            "Traceback (most recent call last):\n  File \"/x/site-packages/shop/cart.py\", line 99, in {function}\nKeyError: 1"
        )
    };
    let located = draft(PYTHON, &trace("label")).unwrap_err();
    assert_eq!((located.outcome, located.questions[0].line), (Outcome::NeedsInfo, Some(3)));
    assert!(located.reason.contains("src/shop/cart.py:4"), "{located:?}");
    assert_eq!(draft(PYTHON, &trace("checkout")).unwrap_err().outcome, Outcome::Stale);
}

const PIECES: &[&str] = &[
    "```",
    "```js\n",
    "\n",
    "\n\n",
    ">>> ",
    "# ",
    "// ",
    "`",
    "\"",
    "'",
    "(",
    ")",
    "[",
    "{",
    "\\",
    "\u{e9}",
    "    ",
    "label(1)",
    "x = ",
    " returns ",
    " should be ",
    "KeyError: ",
    "Traceback (most recent call last):\n",
    "  at a.B.c(B.java:1)\n",
    "### Expected\n",
    "| ",
    "print(",
    "2",
    ".",
    ",",
];

const SAMPLES: &[&str] = &[
    "# label is wrong\n```pycon\n>>> from shop.cart import label\n>>> label('a')\n'a'\n```\nI would expect `'b'`.",
    "### Code\n```py\nfor n in (1, 2):\n    print(f'sum: {total([n])}')  # 4\n```\n<!-- note -->\n### Expected\n3\n### Actual\n4",
    "| call | expected | actual |\n|---|---|---|\n| `total([1, 2])` | `3` | `4` |\n\nWith TZ=Asia/Tokyo.",
    "```sh\n$ python -c \"from shop import *; print(total([1, 2]))\"\n4\n```\nIn 1.2 this returned `3`.",
    "```js\nconst { label } = require('shop');\nconsole.log(label(`a${1}`)); // 'a', expected 'b'\n```\nIt should not throw.",
    "```java\nString text = Cart.label(\"a\");\nassertEquals(\"b\", text);\n```\nExpected: \"b\"\nActual: \"a\"",
    "`label(None)`\n\nTraceback (most recent call last):\n  File \"/x/site-packages/shop/cart.py\", line 5, in label\n    return text\nKeyError: 1",
    "label(0) gives\nTypeError: x is not a function\n    at Object.label (/x/node_modules/shop/lib/index.js:2:9)\n    at async main (file:///a.js:1:1)",
    "java.lang.IllegalStateException: no\n\tat a.B.c(B.java:1)\nCaused by: java.lang.NullPointerException\n\tat shop.Cart.label(Cart.java:3)\n\t... 2 more",
];

proptest! {
    #![proptest_config(redgreen_fuzz::seeded(48))]

    #[test]
    fn a_mangled_report_or_trace_gives_a_verdict_or_a_test_that_parses(report in redgreen_fuzz::mangled(SAMPLES)) {
        if ReportText::decode(report.as_bytes()).is_err() {
            return Ok(());
        }
        for project in [PYTHON, NODE, JAVA] {
            let Ok(file) = draft(project, &report) else { continue };
            prop_assert_eq!(Source::parse(file.path, file.text.as_str().into()).unwrap().syntax_error(), None, "{}", file.text);
        }
    }

    #[test]
    fn any_text_gives_a_verdict_or_a_test_that_parses(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..30)) {
        for project in [PYTHON, NODE, JAVA] {
            let Ok(file) = draft(project, &format!("label(0) fails\n{}", pieces.concat())) else { continue };
            prop_assert_eq!(Source::parse(file.path, file.text.as_str().into()).unwrap().syntax_error(), None, "{}", file.text);
        }
    }

    #[test]
    fn quoted_text_stays_inside_its_string(text in r#"(["'\\\n;)]|\*/|\\u0022|\$\{|\{0\}|\u{2028}|escape\(\)){1,8}"#) {
        let report = format!("```\nlabel(\"a\")\n```\n### Actual\n```\nthe old text\n```\n### Expected\n```\nthe new {text} text\n```");
        for project in [PYTHON, NODE, JAVA] {
            let file = draft(project, &report).unwrap();
            let source = Source::parse(file.path, file.text.as_str().into()).unwrap();
            prop_assert_eq!(source.syntax_error(), None, "{}", file.text);
            prop_assert!(!source.root().walk().any(|it| it.is(Kind::Comment) || it.is(Kind::Name) && it.text() == "escape"));
        }
    }
}
