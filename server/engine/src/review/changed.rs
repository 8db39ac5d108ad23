//! Reads a patch for the files and functions whose code it changes.
//!
//! Invariant: this module runs nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use redgreen_core::{RelPath, TestResult};
use redgreen_repair::{Hunk, hunks, says_the_same};
use redgreen_runners::Role;
use redgreen_syntax::{Arguments, Function, Kind, Node, Source};

use super::Subject;

/// How many of the functions that use a changed constant are compared.
const MAX_USERS: usize = 3;

/// A file of code under test. At least one of its versions exists.
pub(super) struct ChangedFile {
    pub path: RelPath,
    pub before: Option<Arc<Source>>,
    pub after: Option<Arc<Source>>,
}

/// A function that tests run, and that may now do something else.
pub(super) struct ChangedFunction {
    /// In the new tree.
    pub source: Arc<Source>,
    pub function: Function,
    /// The first changed line that bears on it. It may be that of a constant, in another file.
    pub file: RelPath,
    pub line: u32,
    pub is_new: bool,
}

impl ChangedFile {
    pub fn hunks(&self) -> Vec<Hunk<'_>> {
        hunks(self.before.as_deref(), self.after.as_deref())
    }
}

impl ChangedFunction {
    pub fn uses_changed_constant(&self) -> bool {
        self.file != *self.source.path() || !self.function.lines.contains(&self.line)
    }

    pub fn is_run_by(&self, test: &TestResult) -> bool {
        runs(test, self.source.path(), &self.function)
    }
}

pub(super) fn runs(test: &TestResult, file: &RelPath, function: &Function) -> bool {
    test.coverage.touches(file, *function.body_lines.start(), *function.body_lines.end())
}

/// Those whose code says something else than it did.
pub(super) fn files(subject: &Subject) -> Vec<ChangedFile> {
    let mut files = Vec::new();
    for path in subject.patch.paths().filter(|path| subject.project.suite.role(path) == Role::Source) {
        let before = subject.base.source(path);
        let after = subject.tree.source(path);
        let is_same = before.as_ref().zip(after.as_ref()).is_some_and(|(old, new)| says_the_same(old, new));
        if !is_same && (before.is_some() || after.is_some()) {
            files.push(ChangedFile { path: path.clone(), before, after });
        }
    }
    files
}

/// The function's node in a file.
pub(super) fn node_of<'s>(source: &'s Source, function: &Function) -> Option<Node<'s>> {
    source.function_nodes().find(|(other, _)| *other == function).map(|(_, node)| node)
}

/// The version of a function that another state of its file has. Overloads are told apart by their types.
pub(super) fn counterpart<'s>(function: Node, other: &'s Source) -> Option<(&'s Function, Node<'s>)> {
    let name = function.qualified_name()?;
    let is_overloaded = other.language().rules.arguments == Arguments::Overloaded;
    let types = |node: Node| -> Vec<String> {
        let types = node.parameters().into_iter().filter_map(|parameter| parameter.child_of_kind(Kind::Type));
        types.map(|it| it.tokens().collect()).collect()
    };
    // A getter and its setter share a name too.
    let namesakes = other.function_nodes().filter(|(it, _)| it.name == name);
    let fitting = namesakes.filter(|(_, node)| !is_overloaded || types(*node) == types(function));
    fitting.min_by_key(|(_, node)| node.parameters().len() != function.parameters().len())
}

/// The changed functions, and the files whose changes outside any function no function is seen to use.
pub(super) fn functions(subject: &Subject, files: &[ChangedFile]) -> (Vec<ChangedFunction>, Vec<String>) {
    let mut functions: Vec<ChangedFunction> = Vec::new();
    let mut not_compared = Vec::new();
    for file in files {
        let Some(after) = &file.after else { continue };
        let mut found = Vec::new();
        for hunk in file.hunks() {
            let of_added = hunk.added.iter().filter_map(|added| Some((around(*added)?, added.line())));
            let of_removed = hunk.removed.iter().filter_map(|removed| counterpart(around(*removed)?.1, after));
            for ((function, node), line) in of_added.chain(of_removed.map(|it| (it, hunk.line))) {
                let is_new = file.before.as_ref().is_none_or(|before| counterpart(node, before).is_none());
                let line = line.clamp(*function.lines.start(), *function.lines.end());
                let (source, function) = (after.clone(), function.clone());
                found.push(ChangedFunction { source, function, file: file.path.clone(), line, is_new });
            }
            let names = rebound_names(&hunk, after);
            let users = users_of(subject, &file.path, &names, hunk.line);
            if !names.is_empty() && users.is_empty() && subject.run.loaded.contains(&file.path) {
                not_compared.extend(names.into_iter().map(|name| format!("{name} in {}", file.path)));
            }
            found.extend(users);
        }
        for new in found {
            let is_known =
                functions.iter().any(|it| it.source.path() == new.source.path() && it.function == new.function);
            if !is_known && subject.run.results.values().any(|test| new.is_run_by(test)) {
                functions.push(new);
            }
        }
    }
    (functions, not_compared)
}

/// The named function that a statement is the header of, or is inside.
fn around(statement: Node<'_>) -> Option<(&Function, Node<'_>)> {
    let (function, node) = statement.source().function_node_at(statement.line())?;
    (node.whole().holds(statement) || statement.holds(node)).then_some((function, node))
}

/// The names that existed outside any function and now get another value, and those that are made from them.
fn rebound_names(hunk: &Hunk, after: &Source) -> BTreeSet<String> {
    let written = |statement: Node| -> Vec<String> {
        statement.own().filter(|node| node.is(Kind::Name) && node.is_written()).map(|it| it.text().to_owned()).collect()
    };
    let outside = |statements: &[Node]| -> BTreeSet<String> {
        let holds_data = |it: &&Node| around(**it).is_none() && !it.is(Kind::Class);
        statements.iter().filter(holds_data).flat_map(|statement| written(*statement)).collect()
    };
    let mut names: BTreeSet<String> = outside(&hunk.removed).intersection(&outside(&hunk.added)).cloned().collect();
    if hunk.added.iter().all(|statement| statement.is_top_level_import()) {
        // Most such hunks only add a name to a list of imports.
        return BTreeSet::new();
    }
    for statement in after.root().walk().filter(|node| node.is_statement() && around(*node).is_none()) {
        if !statement.is(Kind::Class) && statement.own().any(|node| node.is_leaf() && names.contains(node.text())) {
            names.extend(written(statement));
        }
    }
    names
}

/// The functions that tests run and that have one of these names in their code, those of `file` first.
fn users_of(subject: &Subject, file: &RelPath, names: &BTreeSet<String>, line: u32) -> Vec<ChangedFunction> {
    let mut users = Vec::new();
    if names.is_empty() {
        return users;
    }
    let others = subject.run.loaded.iter().filter(|other| *other != file && subject.project.is_own_code(other));
    for source in std::iter::once(file).chain(others).filter_map(|path| subject.tree.source(path)) {
        for (function, node) in source.function_nodes() {
            if users.len() < MAX_USERS
                && node.tokens().any(|token| names.contains(token))
                && subject.run.results.values().any(|test| runs(test, source.path(), function))
            {
                let is_new = subject.base.source(source.path()).is_none_or(|old| counterpart(node, &old).is_none());
                let (source, function) = (source.clone(), function.clone());
                users.push(ChangedFunction { source, function, file: file.clone(), line, is_new });
            }
        }
    }
    users
}
