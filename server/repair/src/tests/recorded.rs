//! Edits that need more than the code: the values of passing tests, a wanted number, or the error that a test expects.

use redgreen_core::{Value, Visit};

use super::parse;
use crate::{ExpectedError, Facts, Vocabulary, expected_error};

/// From `name = text: type` for each value, with semicolons between them.
fn visits(rows: &[&str]) -> Vec<Visit> {
    let value = |row: &str| {
        let (name, rest) = row.split_once(" = ").unwrap();
        let (text, type_name) = rest.rsplit_once(": ").unwrap();
        Value { name: name.to_owned(), text: text.to_owned(), type_name: type_name.to_owned(), ..Value::default() }
    };
    rows.iter()
        .map(|row| Visit { file: Default::default(), line: 2, values: row.split("; ").map(value).collect() })
        .collect()
}

/// The titles of the first candidates for line 2.
fn titles(file: &str, code: &str, failing: &str, more: Facts, count: usize) -> Vec<String> {
    let source = parse(file, code);
    let visits = visits(&[failing]);
    let vocabulary = Vocabulary::new([source.clone()]);
    let proposals = crate::propose(&source, 2, &Facts { visits: &visits, vocabulary: &vocabulary, ..more });
    proposals.candidates.into_iter().take(count).map(|it| it.title).collect()
}

#[test]
fn a_condition_is_made_from_what_sets_the_failing_run_apart() {
    let python = "def f(self, a, b):\n    send(a, b)\n";
    let script = "function f(a) {\n  if (ok(a)) send(a);\n}\n";
    for (file, code, failing, passing, want) in [
        ("a.py", python, "self.on = False: bool", ["self.on = True: bool"; 2], "Add `return` if `not self.on`"),
        ("a.py", python, "a = '#x': str", ["a = 'x': str", "a = 'y#': str"], "Add `return` if `a.startswith(\"#\")`"),
        ("a.py", python, "a = 5: int; b = 3: int", ["a = 1: int; b = 3: int", "a = 7: int; b = 7: int"], "if `a > b`"),
        ("a.js", script, "a = NaN: number", ["a = 1: number", "a = 0: number"], "Also require `!Number.isNaN(a)`"),
    ] {
        let none = Vocabulary::default();
        let passing = visits(&passing);
        let is_found = |passing| {
            let facts = Facts { passing, ..Facts::new(&[], &[], &none) };
            titles(file, code, failing, facts, 16).iter().any(|title| title.ends_with(want))
        };
        assert!(is_found(&passing) && !is_found(&[]) && !is_found(&visits(&[failing])), "{want}");
    }
}

#[test]
fn a_formula_is_found_for_the_wanted_number() {
    let code = "def perimeter(w, h):\n    return w * h\n";
    let none = Vocabulary::default();
    let is_found = |wanted| {
        let facts = Facts { wanted, ..Facts::new(&[], &[], &none) };
        titles("a.py", code, "w = 13: int; h = 40: int", facts, 40).iter().any(|it| it.contains("`2 * (w + h)`"))
    };
    assert!(is_found(Some(106.0)) && !is_found(Some(107.0)) && !is_found(None));
}

#[test]
fn the_expected_error_is_read_from_the_assertion() {
    for (file, text, want) in [
        (
            "a.py",
            "with pytest.raises(errors.Invalid, match=r'^too long\\.$'):\n    f('x')",
            Some(("Invalid", "too long.")),
        ),
        ("a.py", "with raises(ValueError, match='a|b'):\n    f()", Some(("ValueError", ""))),
        ("a.py", "go()\nself.assertRaises(KeyError, f, 'input')", Some(("KeyError", ""))),
        ("a.js", "go();\nassert.throws(() => f('x'), { code: 'E', message: 'no port' });", Some(("", "no port"))),
        ("a.js", "go();\nexpect(() => f()).toThrow(RangeError);", Some(("RangeError", ""))),
        ("a.js", "go();\nexpect(() => f()).not.toThrow();", None),
        ("a.py", "go()\nassert f('x') == 1", None),
    ] {
        let some = |text: &str| if text.is_empty() { None } else { Some(text.to_owned()) };
        let want = want.map(|(kind, message)| ExpectedError { kind: some(kind), message: some(message) });
        assert_eq!(expected_error(&parse(file, text), 2), want, "{text}");
    }
}

#[test]
fn a_guard_raises_the_expected_error() {
    let expected = ExpectedError { kind: Some("Invalid".to_owned()), message: Some("no size".to_owned()) };
    let code = "def f(n):\n    return n\nclass Invalid(Exception):\n    pass\n";
    let none = Vocabulary::default();
    let titles = titles(
        "a.py",
        code,
        "n = -1: int",
        Facts { expected_error: Some(&expected), ..Facts::new(&[], &[], &none) },
        8,
    );
    assert!(titles.contains(&"Add `raise Invalid(\"no size\")` if `n < 0`".to_owned()), "{titles:#?}");
}
