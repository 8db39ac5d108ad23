//! The other way out when a change was meant: the test is made to expect what the code now gives.
//!
//! Invariant: it is offered only after the test has passed with it, and it never becomes a report's patch.

use redgreen_core::words::{brief, one_line};
use redgreen_core::{Edit, EvidenceKind, Expectation, Failure, Hypothesis, Investigator, Patch, TestId};
use redgreen_syntax::{Kind, Node, Source};

use crate::error::EngineError;
use crate::observe::failure;
use crate::propose::coordinator::FixCoordinator;

/// How many of one test's assertions are updated, each at the cost of a run.
const MAX_ASSERTIONS: usize = 4;

/// The first value that an update replaces.
#[derive(Clone)]
pub(super) struct Replacement {
    pub line: u32,
    pub old: String,
    pub new: String,
}

/// Suggests an update of the test's expected values, if the test passes with it.
pub(super) fn suggest_update(coordinator: &FixCoordinator, test: &TestId) -> Result<(), EngineError> {
    let mut failed = failure(&coordinator.baseline.results[test]);
    let mut patch = Patch::default();
    let mut first = None;
    for _ in 0..MAX_ASSERTIONS {
        let tree = coordinator.project.tree.with(&patch);
        let Some(source) = tree.source(&test.file()).filter(|source| *source.path() == failed.file) else { break };
        let Some(edit) = rewrite(&source, &failed) else { break };
        let first = first.get_or_insert_with(|| Replacement {
            line: source.text().line_of(edit.range.start),
            old: source.text().as_str()[edit.range.clone()].to_owned(),
            new: edit.text.clone(),
        });
        patch = patch.then(&tree.edit(&failed.file, &[edit]).unwrap_or_default());
        let run = coordinator.trial(&patch, std::slice::from_ref(test))?;
        // A parameter is a part of its test's id.
        let mut cases = run.results.values().filter(|case| case.id.family() == test.family()).peekable();
        if cases.peek().is_some() && cases.all(|case| run.passed(&case.id)) {
            suggest(coordinator, test, patch, first.clone());
            break;
        }
        let Some(next) = run.failure(test) else { break };
        failed = failure(next);
    }
    Ok(())
}

/// Enters the test investigator's view of a breaking change. The test has passed with `patch`.
pub(super) fn suggest(coordinator: &FixCoordinator, test: &TestId, patch: Patch, first: Replacement) {
    let Replacement { line, old, new } = first;
    let file = test.file();
    let why = format!("the test passes with {new} in place of {old} at {file}:{line}");
    let hypothesis = Hypothesis::new(Investigator::Test, "The change was meant, and the test is out of date", 0.4);
    coordinator.add_hypothesis(hypothesis.because(EvidenceKind::Experiment, why));
    let title = format!("Update the expectation from {} to {}", brief(&old, 40), brief(&new, 40));
    coordinator.note_expectation(Expectation {
        title,
        test: test.clone(),
        file,
        line,
        old,
        new,
        diff: patch.to_diff(),
        patch,
    });
}

/// Replaces the literal that spells the expected value: in the failing assertion, or else the only one in its test.
fn rewrite(source: &Source, failed: &Failure) -> Option<Edit> {
    let expected = failed.expected.as_deref()?;
    let actual = failed.actual.as_deref()?;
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
        let first = all.next()?;
        if all.next().is_none() { Some(first) } else { None }
    };
    let node = in_assertion.rev().min_by_key(is_argument).or_else(only_in_test)?;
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
