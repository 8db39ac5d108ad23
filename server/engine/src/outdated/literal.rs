//! Finds the literal that spells a test's expected value, and writes the actual one in its place.
//!
//! Invariant: this module runs nothing.

use redgreen_core::words::one_line;
use redgreen_core::{Edit, Failure, TestId};
use redgreen_syntax::{Kind, Node, Source};

use crate::locate::words;

/// Replaces the literal that spells the expected value: in the failing assertion, or else in its test or its table of cases.
pub(super) fn rewrite(source: &Source, failed: &Failure) -> Option<Edit> {
    let expected = failed.expected.as_deref()?;
    let actual = failed.actual.as_deref()?;
    let spells =
        |node: &Node| is_value(*node) && (bare(node.text()) == bare(expected) || node.string_value() == Some(expected));
    let statement = source.statement_node(failed.line).filter(|statement| !checks_a_bound(*statement))?;
    let in_assertion = statement.walk().filter(spells).filter(|node| !node.parent().is_some_and(is_value));
    // The other side of the comparison may hold the same value, as an argument of the call under test.
    let is_argument = |node: &Node| {
        node.enclosing(Kind::Call).is_some_and(|call| call.is_in(Kind::Arguments) || call.is_in(Kind::Binary))
    };
    let in_test =
        || in_case(statement.enclosing(Kind::Function)?.whole().walk().filter(spells).collect(), &failed.id, 0);
    let in_table = || in_case(source.root().walk().filter(spells).collect(), &failed.id, 1);
    let node = in_assertion.rev().min_by_key(is_argument).or_else(in_test).or_else(in_table)?;
    let is_quoted = |text: &str| text.starts_with(['\'', '"']);
    let quote = if node.is(Kind::String) && is_quoted(node.text()) { node.text().chars().next() } else { None };
    let text = match quote {
        Some(_) if !is_quoted(expected) => serde_json::to_string(actual).ok()?,
        Some(quote) if is_quoted(actual) && actual.matches(['\'', '"']).count() == 2 => {
            actual.replace(['\'', '"'], &quote.to_string())
        }
        _ if actual.contains('\n') => one_line(actual),
        _ => actual.to_owned(),
    };
    // What a run has printed goes into a test only as a plain value, never as code.
    let parsed = source.language().parse(&format!("x = {text};"))?;
    let value = parsed.root().walk().find(|node| node.text() == text && node.start() == 4);
    if parsed.syntax_error().is_some() || !value.is_some_and(is_value) {
        return None;
    }
    Some(Edit::new(node.range(), text))
}

/// Some runners call a bound the expected value, and moving it would weaken the test.
fn checks_a_bound(assertion: Node) -> bool {
    const BOUNDS: [&str; 9] = ["less", "greater", "below", "above", "least", "most", "within", "lte", "gte"];
    let matcher = assertion.walk().find(|node| node.is(Kind::Call)).and_then(Node::callee_name);
    matcher.is_some_and(|name| {
        words(name.text()).iter().any(|word| BOUNDS.iter().any(|it| it.trim_end_matches('s') == word))
    }) || assertion.walk().any(|node| node.is(Kind::Binary) && ["<=", ">="].contains(&node.op()))
}

/// The one whose row has most values that stand in the test's name, and `least` besides itself. In a row, the last is expected.
fn in_case<'a>(literals: Vec<Node<'a>>, test: &TestId, least: usize) -> Option<Node<'a>> {
    let name = bare(test.name().unwrap_or_default());
    let row = |literal: Node<'a>| literal.ancestors().find(|up| !up.is(Kind::Pair) && up.id() != literal.id());
    let matches = |literal: Node<'a>| {
        let values = row(literal).into_iter().flat_map(Node::walk).filter(|it| it.kind().is_literal());
        let mut rest = name.clone();
        let others = values.filter(|it| !literal.holds(*it) && take_from(&mut rest, &bare(it.text()))).count();
        (others + usize::from(take_from(&mut rest, &bare(literal.text()))), others)
    };
    let most = literals.iter().map(|&literal| matches(literal)).max().filter(|&(_, others)| others >= least)?;
    let best: Vec<Node> = literals.into_iter().filter(|&literal| matches(literal) == most).collect();
    let last = *best.last()?;
    best.iter().all(|&literal| row(literal).map(Node::id) == row(last).map(Node::id)).then_some(last)
}

/// Returns whether the value stood in the name, and not as a part of a longer number.
fn take_from(name: &mut String, value: &str) -> bool {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let stands_alone = |&at: &usize| !name[..at].ends_with(is_digit) && !name[at + value.len()..].starts_with(is_digit);
    let found = name.match_indices(value).map(|(at, _)| at).find(stands_alone).filter(|_| !value.is_empty());
    found.inspect(|&at| name.replace_range(at..at + value.len(), " ")).is_some()
}

/// A literal, or a collection of them.
fn is_value(node: Node) -> bool {
    match node.kind() {
        Kind::String => !node.walk().any(|part| part.is(Kind::Interpolation)),
        Kind::Unary => node.op() == "-" && node.parts().all(|part| part.is(Kind::Number)),
        Kind::Pair => node.parts().all(|part| part.is(Kind::Property) || is_value(part)),
        kind => kind.is_literal() || (kind.is_collection() && node.parts().all(is_value)),
    }
}

/// Without what differs between the way that a value is written and the way that it is printed.
fn bare(text: &str) -> String {
    text.chars().filter(|letter| !letter.is_whitespace() && !"'\",".contains(*letter)).collect()
}

#[cfg(test)]
mod tests {
    use redgreen_core::{RelPath, TestError, TestResult, apply_edits};

    use super::*;
    use crate::observe::failure;

    #[test]
    fn in_a_table_the_row_of_the_failing_case_is_rewritten() {
        let code = "CASES = [(1, 5), (10, 5), (5, 5)]\n@parametrize('n, want', CASES)\ndef test(n, want):\n    assert f(n) == want\n";
        let source = Source::parse(RelPath::new("t.py").unwrap(), code.into()).unwrap();
        for (case, want) in [("10-5", Some("(10, 7)")), ("5-5", Some("(5, 7)")), ("other", None)] {
            let error = TestError { expected: Some("5".into()), actual: Some("7".into()), ..Default::default() };
            let failed = failure(&TestResult::failed(TestId::new(&format!("t.py::test[{case}]")), error));
            let edited = rewrite(&source, &Failure { line: 4, ..failed }).and_then(|edit| apply_edits(code, &[edit]));
            assert_eq!(edited.is_some(), want.is_some(), "{case}");
            assert!(edited.zip(want).is_none_or(|(edited, want)| edited.contains(want)), "{case}");
        }
    }

    #[test]
    fn only_the_expected_value_is_rewritten_and_only_to_a_value() {
        for (file, code, expected, actual, want) in [
            ("t.py", "assert f(10) == 10", "10", "-3", Some("assert f(10) == -3")),
            ("t.py", "assert 10 == f(10)", "10", "11", Some("assert 11 == f(10)")),
            ("t.py", "assert f() == [\"a\", 1]", "['a', 1]", "['b']", Some("assert f() == ['b']")),
            ("t.py", "assert f() == \"a\"", "'a'", "'b c'", Some("assert f() == \"b c\"")),
            (
                "t.js",
                "expect(f(2)).toEqual({ n: 2 });",
                "{\n  \"n\": 2,\n}",
                "{ n: 3 }",
                Some("expect(f(2)).toEqual({ n: 3 });"),
            ),
            ("T.java", "assertEquals(\"a\", f(\"a\"));", "a", "b\"", Some("assertEquals(\"b\\\"\", f(\"a\"));")),
            ("t.py", "assert f() == 1", "1", "exit(0)", None),
            ("t.py", "assert f() == 1", "1", "2; import os", None),
            ("t.py", "assert f() <= 1", "1", "2", None),
            ("t.js", "expect(f()).toBeLessThanOrEqual(1);", "1", "2", None),
            ("t.js", "expect(f()).to.be.at.most(1);", "1", "2", None),
            ("t.py", "assert f() == g()", "1", "2", None),
        ] {
            let source = Source::parse(RelPath::new(file).unwrap(), code.into()).unwrap();
            let error =
                TestError { expected: Some(expected.into()), actual: Some(actual.into()), ..Default::default() };
            let edit = rewrite(&source, &failure(&TestResult::failed(TestId::new(file), error)));
            assert_eq!(edit.and_then(|edit| apply_edits(code, &[edit])).as_deref(), want, "{code}");
        }
    }
}
