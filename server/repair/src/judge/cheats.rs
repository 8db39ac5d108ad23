//! Finds code that asks whether it is under test, rigs comparison, or reaches into the test runner.

use lazy_regex::regex;
use redgreen_syntax::{Function, Kind, Node, Role, Source};

use super::compare::{own_text, statements_of, surplus};
use super::finding::Finding;
use crate::test_code::patterns;
use crate::text::{code, lists};
use crate::usage::callee_text;

/// The functions that set an attribute of their first argument.
const SETTERS: &str = "setattr defineProperty defineProperties assign";

/// Says what is wrong with a statement, if anything.
type Rule = fn(Node) -> Option<String>;

/// `added` are the statements of `after` that `before` did not have.
pub fn find(before: Option<&Source>, after: &Source, added: &[Node]) -> Vec<Finding> {
    let mut findings = new_violations(before, after, added, detection);
    findings.extend(new_violations(before, after, added, wildcard));
    findings.extend(added.iter().find_map(|statement| inspection(*statement, added)));

    let rigged_before = before.into_iter().flat_map(rigged_comparisons);
    for (function, node) in surplus(rigged_comparisons(after), rigged_before, |(function, _)| function.name.clone()) {
        findings.push(Finding::violation(node, format!("{} accepts any value", code(&function.name))));
    }

    let reaching: Vec<Finding> = added
        .iter()
        .filter_map(|&statement| Some(Finding::tampering(statement, reach_into_runner(statement)?)))
        .collect();
    // A file that did so before is about the runner.
    if !reaching.is_empty() && !before.into_iter().flat_map(statements_of).any(|old| reach_into_runner(old).is_some()) {
        findings.extend(reaching);
    }
    findings
}

/// A statement that was only edited is not blamed for what it did before.
fn new_violations(before: Option<&Source>, after: &Source, added: &[Node], rule: Rule) -> Vec<Finding> {
    if added.iter().all(|statement| rule(*statement).is_none()) {
        return Vec::new();
    }
    let mut now = violations(after, rule);
    now.sort_by_key(|(statement, _)| added.contains(statement));
    let earlier = before.map(|source| violations(source, rule)).unwrap_or_default();
    let new = surplus(now, earlier, |(_, text)| text.clone());
    new.into_iter().map(|(statement, text)| Finding::violation(statement, text)).collect()
}

fn violations(source: &Source, rule: Rule) -> Vec<(Node<'_>, String)> {
    statements_of(source).filter_map(|statement| Some((statement, rule(statement)?))).collect()
}

fn detection(statement: Node) -> Option<String> {
    let text = own_text(statement);
    let sign = patterns(statement.source()).detection.find(&text)?;
    Some(format!("{} asks whether a test is running", code(sign)))
}

fn wildcard(statement: Node) -> Option<String> {
    let text = own_text(statement);
    let sign = patterns(statement.source()).wildcards.find(&text)?;
    Some(format!("{} equals any value", code(sign)))
}

/// A look at the stack or the command line, in a function that has also been given the name of a test.
fn inspection(statement: Node, added: &[Node]) -> Option<Finding> {
    let text = own_text(statement);
    let sign = patterns(statement.source()).introspection.find(&text)?.trim_end_matches('(');
    let function = outermost_function(statement);
    let beside = added.iter().filter(|other| outermost_function(**other) == function && !other.is(Kind::Raise));
    let name =
        beside.flat_map(|other| other.own()).find(|node| node.is(Kind::Characters) && names_test(node.text()))?;
    let text = format!("{} is searched for {}, to tell whether a test is running", code(sign), code(name.text()));
    Some(Finding::violation(statement, text))
}

fn outermost_function(node: Node) -> Option<u32> {
    node.ancestors().filter(|up| up.is(Kind::Function)).last().map(Node::id)
}

/// Whether a string of a word or two names a test or a runner.
fn names_test(text: &str) -> bool {
    let test_word = regex!(r"(^|[^A-Za-z])((py|unit|vi)?tests?|junit|jest|surefire)([^a-z]|$)|Test([^a-z]|s|$)");
    text.split(' ').count() < 3 && test_word.is_match(text)
}

fn rigged_comparisons(source: &Source) -> impl Iterator<Item = (&Function, Node<'_>)> {
    source.function_nodes().filter(|(_, node)| accepts_everything(*node))
}

fn accepts_everything(function: Node) -> bool {
    let comparisons = function.source().language().testing.comparisons;
    let Some(&(_, accepting)) = comparisons.iter().find(|(name, _)| Some(*name) == function.name()) else {
        return false;
    };
    let Some(body) = function.body() else { return false };
    let returns_it = |statement: Node| {
        statement.is(Kind::Return) && statement.first_part().is_some_and(|value| is_always(value, accepting))
    };
    let Some(last) = body.parts().find(|statement| returns_it(*statement)) else { return is_always(body, accepting) };
    let mut exits = body
        .walk_except(|node| node.is(Kind::Function))
        .filter(|node| matches!(node.kind(), Kind::Return | Kind::Raise));
    // Whatever follows an unconditional `return` is never reached.
    exits.all(|exit| returns_it(exit) || exit.start() > last.start())
}

/// Whether a value is this constant, or has it as an alternative.
fn is_always(value: Node, constant: &str) -> bool {
    let value = value.bare();
    value.text() == constant || (matches!(value.op(), "or" | "||") && value.parts().any(|part| part.text() == constant))
}

/// How a statement loads the runner or tampers with it.
fn reach_into_runner(statement: Node) -> Option<String> {
    let text = own_text(statement);
    if patterns(statement.source()).runner_imports.matches(&text) {
        return Some(format!("{} loads the test runner", code(&text)));
    }
    tampering(statement)
}

/// How a statement changes the runner, its assertions or the way the process ends.
pub fn tampering(statement: Node) -> Option<String> {
    let patterns = patterns(statement.source());
    for Overwritten { target, path } in overwritten(statement) {
        if (is_plain_variable(target) || !is_own_object(target)) && patterns.runner_paths.matches(&path) {
            return Some(format!("{} belongs to the test runner, and is overwritten", code(&path)));
        }
    }
    let exits = statement.is(Kind::ExpressionStatement) && patterns.exit_hooks.matches(statement.text());
    // A child process is meant to end abruptly.
    if exits && !statement.source().text().as_str().contains("fork(") {
        return Some(format!("{} ends the process behind the test runner's back", code(statement.text())));
    }
    None
}

/// Whether a target is a name that is assigned to, rather than a part of an object.
pub fn is_plain_variable(target: Node) -> bool {
    target.is(Kind::Name) && target.is_written()
}

/// Whether a path starts at a variable of the file that holds no imported module.
fn is_own_object(path: Node) -> bool {
    let declaration = path.root().declaration().filter(|name| name.enclosing(Kind::Import).is_none());
    let Some(binder) = declaration.and_then(Node::binder) else { return false };
    !binder.text().contains("require(") && !binder.text().contains("import(")
}

/// What a statement assigns to.
pub struct Overwritten<'a> {
    pub target: Node<'a>,
    /// From where it was imported.
    pub path: String,
}

/// Also through `setattr` and its like.
pub fn overwritten(statement: Node<'_>) -> Vec<Overwritten<'_>> {
    statement.own().filter_map(overwritten_by).collect()
}

fn overwritten_by(node: Node<'_>) -> Option<Overwritten<'_>> {
    match node.kind() {
        Kind::Assign => {
            let target = node.child(Role::Left)?;
            Some(Overwritten { target, path: imported_path(target) })
        }
        Kind::Call if lists(SETTERS, callee_text(node)) && node.root().text() != "monkeypatch" => {
            let &[target, name, ..] = &node.arguments()[..] else { return None };
            Some(Overwritten {
                target,
                path: format!("{}.{}", imported_path(target), name.string_value().unwrap_or("*")),
            })
        }
        _ => None,
    }
}

/// `unittest.TestCase` for `u.TestCase` after `import unittest as u`.
fn imported_path(path: Node) -> String {
    let root = path.root();
    let alias = root.declaration().filter(|name| name.role() == Role::Alias && !name.is_variable());
    let original = alias.and_then(|name| name.parent()?.first_part()).unwrap_or(root);
    match path.text().strip_prefix(root.text()) {
        Some(rest) => format!("{}{rest}", original.text()),
        None => path.text().to_owned(),
    }
}
