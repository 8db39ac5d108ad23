//! Has a Python test take back its own assignments to what outlives it.
//!
//! Invariant: this module runs nothing, and the test goes on assigning the same values.

use redgreen_core::{Edit, Patch, TestResult};
use redgreen_syntax::{Ecosystem, Kind, Node, Role};

use crate::project::tree::Tree;

const FIXTURE: &str = "monkeypatch";

/// One patch for each such assignment, and then one for all.
pub(super) fn patches(tree: &Tree, test: &TestResult) -> Vec<Patch> {
    let file = test.id.file();
    let Some(source) = tree.source(&file).filter(|it| it.language().rules.ecosystem == Ecosystem::Python) else {
        return Vec::new();
    };
    let Some((_, function)) = test.line.and_then(|line| source.function_node_at(line)) else { return Vec::new() };
    // A `TestCase` gets no fixtures.
    let is_case = function.enclosing(Kind::Class).is_some_and(|class| class.child_of_kind(Kind::Arguments).is_some());
    let is_plain = |node: &Node| node.is(Kind::Assign) && node.op() == "=" && node.is_in(Kind::ExpressionStatement);
    let edits: Vec<Edit> = function.walk().filter(is_plain).filter_map(|it| undone(it, is_case)).collect();
    let mut choices: Vec<Vec<Edit>> = edits.iter().map(|edit| vec![edit.clone()]).collect();
    if edits.len() > 1 {
        choices.push(edits);
    }
    for edits in choices.iter_mut().filter(|_| !is_case) {
        edits.extend(with_fixture(function));
    }
    choices.iter().filter_map(|edits| tree.edit(&file, edits)).collect()
}

fn undone(assignment: Node, is_case: bool) -> Option<Edit> {
    let (target, value) = (assignment.child(Role::Left)?, assignment.child(Role::Right)?.text());
    let owner = target.child(Role::Object).filter(|it| it.is_path() && !it.root().is_receiver())?;
    if owner.root().declaration().is_some_and(|name| name.is_local() && name.is_variable()) {
        return None;
    }
    let (owner, old) = (owner.text(), target.text());
    let text = match (target.child(Role::Index), target.last_name(), is_case) {
        (Some(key), _, false) => format!("{FIXTURE}.setitem({owner}, {}, {value})", key.text()),
        (_, Some(name), false) => format!("{FIXTURE}.setattr({owner}, \"{}\", {value})", name.text()),
        (Some(key), _, true) => {
            before(assignment, &format!("self.addCleanup({owner}.__setitem__, {}, {old})", key.text()))
        }
        (_, Some(name), true) => {
            before(assignment, &format!("self.addCleanup(setattr, {owner}, \"{}\", {old})", name.text()))
        }
        _ => return None,
    };
    Some(Edit::new(assignment.range(), text))
}

fn before(statement: Node, line: &str) -> String {
    let source = statement.source();
    format!("{line}{}{}{}", source.text().newline(), source.indent(statement.line()), statement.text())
}

/// `None` if it has the fixture already.
fn with_fixture(function: Node) -> Option<Edit> {
    let parameters = function.parameters();
    if parameters.iter().any(|parameter| parameter.text().starts_with(FIXTURE)) {
        return None;
    }
    let start = function.child(Role::Parameters)?.start() + 1;
    Some(match parameters.last() {
        Some(last) => Edit::new(last.end()..last.end(), format!(", {FIXTURE}")),
        None => Edit::new(start..start, FIXTURE),
    })
}
