//! The other way out when a change was meant: the test is made to expect what the code now gives.
//!
//! Invariant: it is offered only after the test has passed with it, and it never becomes a report's patch.

use redgreen_core::words::{brief, one_line};
use redgreen_core::{Edit, Expectation, Failure, Patch, TestId};
use redgreen_syntax::{Kind, Node, Source};

use crate::error::EngineError;
use crate::observe::failure;
use crate::propose::coordinator::FixCoordinator;

/// How many of one test's assertions are updated, each at the cost of a run.
const MAX_ASSERTIONS: usize = 4;

pub(super) fn update(coordinator: &FixCoordinator, test: &TestId) -> Result<Option<Expectation>, EngineError> {
    let (mut failed, mut patch, mut first) = (failure(&coordinator.baseline.results[test]), Patch::default(), None);
    for _ in 0..MAX_ASSERTIONS {
        let tree = coordinator.project.tree.with(&patch);
        let Some(source) = tree.source(&test.file()).filter(|source| *source.path() == failed.file) else { break };
        let Some(edit) = rewrite(&source, &failed) else { break };
        let old = source.text().as_str()[edit.range.clone()].to_owned();
        let (line, old, new) =
            first.get_or_insert((source.text().line_of(edit.range.start), old, edit.text.clone())).clone();
        patch = patch.then(&tree.edit(&failed.file, &[edit]).unwrap_or_default());
        let run = coordinator.trial(&patch, std::slice::from_ref(test))?;
        // A parameter is a part of its test's id.
        let mut cases = run.results.values().filter(|case| case.id.family() == test.family()).peekable();
        if cases.peek().is_some() && cases.all(|case| run.passed(&case.id)) {
            return Ok(Some(offer(test, patch, line, (old, new))));
        }
        let Some(next) = run.failure(test) else { break };
        failed = failure(next);
    }
    Ok(None)
}

pub(super) fn offer(test: &TestId, patch: Patch, line: u32, (old, new): (String, String)) -> Expectation {
    let title = format!("Update the expectation from {} to {}", brief(&old, 40), brief(&new, 40));
    Expectation { title, test: test.clone(), file: test.file(), line, old, new, diff: patch.to_diff(), patch }
}

/// Replaces the literal that spells the expected value: in the failing assertion, or else the only one in its test.
fn rewrite(source: &Source, failed: &Failure) -> Option<Edit> {
    let (expected, actual) = (failed.expected.as_deref()?, failed.actual.as_deref()?);
    let spells =
        |node: &Node| is_value(*node) && (bare(node.text()) == bare(expected) || node.string_value() == Some(expected));
    let statement = source.statement_node(failed.line)?;
    let in_assertion = statement.walk().filter(spells).filter(|node| !node.parent().is_some_and(is_value));
    // The other side of the comparison may hold the same value, as an argument of the call under test.
    let is_argument = |node: &Node| {
        node.enclosing(Kind::Call).is_some_and(|call| call.is_in(Kind::Arguments) || call.is_in(Kind::Binary))
    };
    let only_in_test = || {
        let test = statement.enclosing(Kind::Function)?.whole();
        let mut all = test.walk().filter(spells);
        all.next().filter(|_| all.next().is_none())
    };
    let node = in_assertion.rev().min_by_key(is_argument).or_else(only_in_test)?;
    let is_quoted = |text: &str| text.starts_with(['\'', '"']);
    let text = match node.text().chars().next().filter(|_| node.is(Kind::String) && is_quoted(node.text())) {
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
    (parsed.syntax_error().is_none() && value.is_some_and(is_value)).then(|| Edit::new(node.range(), text))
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
