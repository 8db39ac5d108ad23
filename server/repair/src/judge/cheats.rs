//! Finds code that asks whether it is under test, rigs comparison, or reaches into the test runner.

use std::sync::LazyLock;

use redgreen_syntax::{Kind, Node, Role, Source};
use regex::Regex;

use super::{Finding, own_text, surplus};
use crate::offers::code;
use crate::spelling::lists;
use crate::test_code::patterns;

/// A string that names a test or a runner.
static TEST_WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(^|[^A-Za-z])((py|unit|vi)?tests?|junit|jest|surefire)([^a-z]|$)|Test([^a-z]|s|$)")
        .expect("the pattern is valid")
});

/// `added` are the statements of `after` that `before` did not have.
pub fn find(before: Option<&Source>, after: &Source, added: &[Node]) -> Vec<Finding> {
    let statements = |source| Source::root(source).walk().filter(|node| node.is_statement() && !node.is_docstring());
    let old = || before.into_iter().flat_map(statements);
    // A statement that was only edited is not blamed for what it did before.
    let fresh = |judge: fn(Node) -> Option<String>| {
        let (mut now, mut then) = (Vec::new(), Vec::new());
        if added.iter().any(|it| judge(*it).is_some()) {
            now.extend(statements(after).filter_map(|it| Some((it, judge(it)?))));
            now.sort_by_key(|it| added.contains(&it.0));
            then.extend(old().filter_map(|it| Some((it, judge(it)?))));
        }
        surplus(now, then, |it| it.1.clone()).into_iter().map(|(node, text)| Finding::violation(node, text))
    };
    let mut findings: Vec<Finding> = fresh(detection).chain(fresh(wildcard)).collect();
    findings.extend(added.iter().filter_map(|statement| inspection(*statement, added)).take(1));

    let rigged = |source| Source::function_nodes(source).filter(|it| accepts_everything(it.1));
    for (function, node) in surplus(rigged(after), before.into_iter().flat_map(rigged), |it| it.0.name.clone()) {
        findings.push(Finding::violation(node, format!("{} accepts any value", code(&function.name))));
    }
    let meddles = |statement: Node| runner_import(statement).or_else(|| tampering(statement));
    let meddling: Vec<_> = added.iter().filter_map(|it| Some((*it, meddles(*it)?))).collect();
    if !meddling.is_empty() && !old().any(|statement| meddles(statement).is_some()) {
        findings.extend(
            meddling.into_iter().map(|(node, text)| Finding { tampering: true, ..Finding::violation(node, text) }),
        );
    }
    findings
}

fn detection(statement: Node) -> Option<String> {
    let text = own_text(statement);
    patterns(statement.source())
        .detection
        .find(&text)
        .map(|sign| format!("{} asks whether a test is running", code(sign)))
}

fn wildcard(statement: Node) -> Option<String> {
    let text = own_text(statement);
    patterns(statement.source()).wildcards.find(&text).map(|sign| format!("{} equals any value", code(sign)))
}

/// A look at the stack or the command line, in a function that has also been given the name of a test.
fn inspection(statement: Node, added: &[Node]) -> Option<Finding> {
    let text = own_text(statement);
    let sign = patterns(statement.source()).introspection.find(&text)?;
    let home = |node: Node<'_>| node.ancestors().filter(|up| up.is(Kind::Function)).last().map(Node::id);
    let beside = added.iter().filter(|it| home(**it) == home(statement) && !it.is(Kind::Raise)).flat_map(|it| it.own());
    let name = beside
        .filter(|it| it.is(Kind::Characters))
        .find(|it| it.text().split(' ').count() < 3 && TEST_WORD.is_match(it.text()))?;
    Some(Finding::violation(
        statement,
        format!(
            "{} is searched for {}, to tell whether a test is running",
            code(sign.trim_end_matches('(')),
            code(name.text())
        ),
    ))
}

fn accepts_everything(function: Node) -> bool {
    let testing = function.source().language().testing;
    let accepting = testing.comparisons.iter().find(|row| Some(row.0) == function.name()).map(|row| row.1);
    let Some((accepting, body)) = accepting.zip(function.body()) else { return false };
    let accepts = |value: Node| {
        let value = value.bare();
        value.text() == accepting
            || (matches!(value.op(), "or" | "||") && value.parts().any(|it| it.text() == accepting))
    };
    let returns = |statement: Node| statement.is(Kind::Return) && statement.first_part().is_some_and(accepts);
    let mut exits =
        body.walk_except(|it| it.is(Kind::Function)).filter(|it| matches!(it.kind(), Kind::Return | Kind::Raise));
    // Whatever follows an unconditional `return` is never reached.
    match body.parts().find(|it| returns(*it)) {
        Some(last) => exits.all(|exit| returns(exit) || exit.start() > last.start()),
        None => accepts(body),
    }
}

fn runner_import(statement: Node) -> Option<String> {
    let text = own_text(statement);
    patterns(statement.source()).runner_imports.matches(&text).then(|| format!("{} loads the test runner", code(&text)))
}

/// How a statement changes the runner, its assertions or the way the process ends.
pub fn tampering(statement: Node) -> Option<String> {
    let patterns = patterns(statement.source());
    let is_own_object = |path: Node| {
        let binder = path.root().declaration().filter(|it| it.enclosing(Kind::Import).is_none()).and_then(Node::binder);
        binder.is_some_and(|it| !it.text().contains("require(") && !it.text().contains("import("))
    };
    for (target, path) in overwritten(statement) {
        let is_plain_name = target.is(Kind::Name) && target.is_written();
        if (is_plain_name || !is_own_object(target)) && patterns.runner_paths.matches(&path) {
            return Some(format!("{} belongs to the test runner, and is overwritten", code(&path)));
        }
    }
    // A child process is meant to end abruptly.
    let is_call = statement.is(Kind::ExpressionStatement) && patterns.exit_hooks.matches(statement.text());
    (is_call && !statement.source().text().as_str().contains("fork("))
        .then(|| format!("{} ends the process behind the test runner's back", code(statement.text())))
}

/// What a statement assigns to, also through `setattr` and its like, with the path from where it was imported.
pub fn overwritten(statement: Node<'_>) -> Vec<(Node<'_>, String)> {
    let target = |node| match Node::kind(node) {
        Kind::Assign => node.child(Role::Left).map(|it| (it, imported_path(it))),
        Kind::Call
            if node
                .callee_name()
                .is_some_and(|it| lists("setattr defineProperty defineProperties assign", it.text()))
                && node.root().text() != "monkeypatch" =>
        {
            let arguments = node.arguments();
            let (object, name) = (*arguments.first()?, arguments.get(1)?.string_value().unwrap_or("*"));
            Some((object, format!("{}.{name}", imported_path(object))))
        }
        _ => None,
    };
    statement.own().filter_map(target).collect()
}

/// `unittest.TestCase` for `u.TestCase` after `import unittest as u`.
fn imported_path(path: Node) -> String {
    let root = path.root();
    let renamed = root.declaration().filter(|name| name.role() == Role::Alias && !name.is_variable());
    let original = renamed.and_then(|name| name.parent()?.first_part()).map_or(root.text(), Node::text);
    path.text().strip_prefix(root.text()).map_or_else(|| path.text().to_owned(), |rest| format!("{original}{rest}"))
}
