//! Updates one failing assertion of each test after another, until the tests pass.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::{Edit, Failure, Patch, RelPath, SourceText, TestId, TestResult, apply_edits};
use redgreen_repair::is_assertion;
use redgreen_runners::Run;
use redgreen_syntax::{Kind, Node, Source};

use super::message::OwnErrors;
use super::{doctest, literal, message};
use crate::error::EngineError;
use crate::observe::failure;
use crate::project::tree::Tree;
use crate::project::{Project, Trial};

/// How many of one test's assertions are updated, each at the cost of a run.
const MAX_ASSERTIONS: usize = 16;

#[derive(Clone)]
struct Replacement {
    /// The test with all its cases, as a parameter is a part of a case's id.
    family: String,
    file: RelPath,
    /// Of the file as it is in the project.
    edit: Edit,
}

/// The update of as many of the `red` tests as pass with one.
pub(super) fn update(
    project: &Project,
    baseline: &Run,
    red: &[&TestResult],
    own: &OwnErrors,
    trial: Trial,
) -> Result<Patch, EngineError> {
    let mut replacements: Vec<Replacement> = Vec::new();
    let mut failures: Vec<Failure> = red.iter().copied().map(failure).collect();
    for round in 0.. {
        let earlier = replacements.clone();
        let tree = project.tree.with(&patch_of(project, &earlier));
        let mut given_up = BTreeSet::new();
        for failed in &failures {
            match replacements_for(project, &tree, &earlier, failed, own).filter(|_| round < MAX_ASSERTIONS) {
                Some(new) if new.iter().all(|new| replacements.iter().all(|known| !known.clashes_with(new))) => {
                    replacements.extend(new)
                }
                _ => drop(given_up.insert(failed.id.family())),
            }
        }
        replacements.retain(|it| !given_up.contains(it.family.as_str()));
        if replacements.is_empty() {
            break;
        }

        let patch = patch_of(project, &replacements);
        let run = trial(&patch, &patch.paths().map(|file| TestId::new(file.as_str())).collect::<Vec<_>>())?;
        let is_updated = |id: &TestId| replacements.iter().any(|it| it.family == id.family());
        failures = run.failures().filter(|test| is_updated(&test.id)).map(failure).collect();
        let spoilt: Vec<&RelPath> = patch.paths().filter(|file| is_spoilt(file, baseline, &run, &is_updated)).collect();
        if failures.is_empty() && spoilt.is_empty() {
            return Ok(patch);
        }
        replacements.retain(|it| !spoilt.contains(&&it.file));
        failures.retain(|failed| !spoilt.contains(&&failed.id.file()));
    }
    Ok(Patch::default())
}

/// Whether a file has lost a test, or has another that fails now, as when two share a value.
pub(super) fn is_spoilt(file: &RelPath, baseline: &Run, run: &Run, is_updated: &dyn Fn(&TestId) -> bool) -> bool {
    let tests_in = |run: &Run| run.results.keys().filter(|id| id.file() == *file).count();
    let mut others = run.failures().map(|test| &test.id).filter(|id| id.file() == *file && !is_updated(id));
    tests_in(run) < tests_in(baseline) || others.any(|id| baseline.failure(id).is_none())
}

/// `tree` has the `earlier` replacements. `None` also for a value that changes from run to run.
fn replacements_for(
    project: &Project,
    tree: &Tree,
    earlier: &[Replacement],
    failed: &Failure,
    own: &OwnErrors,
) -> Option<Vec<Replacement>> {
    let file = failed.id.file();
    let made = edits_by_file(earlier).remove(&file).unwrap_or_default();
    let edits = edits_for(project, tree, failed, own).filter(|_| failed.file == file)?;
    let replacement = |edit: Edit| {
        let edit = before(&made, edit).filter(|edit| project.mask.apply(&edit.text) == edit.text)?;
        Some(Replacement { family: failed.id.family().to_owned(), file: file.clone(), edit })
    };
    edits.into_iter().map(replacement).collect()
}

fn edits_for(project: &Project, tree: &Tree, failed: &Failure, own: &OwnErrors) -> Option<Vec<Edit>> {
    if failed.kind == doctest::FAILURE {
        return doctest::rewrite(&SourceText::decode(&tree.read(&failed.file)?), failed).map(|edit| vec![edit]);
    }
    let source = tree.source(&failed.file).filter(|_| project.suite.is_test_file(&failed.file))?;
    assertions_at(&source, failed.line).into_iter().find_map(|statement| edits_of_statement(statement, failed, own))
}

/// The statement at a line or, of a test that is written on that line, the assertions in it.
fn assertions_at(source: &Source, line: u32) -> Vec<Node<'_>> {
    let Some(statement) = source.statement_node(line) else { return Vec::new() };
    let mut inner = Vec::new();
    for node in statement.walk().filter(|node| *node != statement && node.line() == line) {
        let is_whole_body = node.is_in(Kind::Function) && is_assertion(node);
        if is_whole_body || (node.is_statement() && node.own().any(is_assertion)) {
            inner.push(node);
        }
    }
    if inner.is_empty() { vec![statement] } else { inner }
}

fn edits_of_statement(statement: Node, failed: &Failure, own: &OwnErrors) -> Option<Vec<Edit>> {
    // An error of another type is raised in the block of the `with` that expects one.
    let around = statement.enclosing(Kind::With).filter(|_| failed.expected.is_none());
    match [statement].into_iter().chain(around).find(|it| message::expects_error(*it)) {
        Some(statement) => message::rewrite(statement, failed, own).map(|edit| vec![edit]),
        None => literal::rewrite(statement, failed),
    }
}

/// The same edit of the text before the others were `made`. `None` if it lies in one of them.
fn before(made: &[Edit], mut edit: Edit) -> Option<Edit> {
    for made in made {
        if edit.range.end <= made.range.start {
            break;
        }
        if edit.range.start < made.range.start + made.text.len() {
            return None;
        }
        let start = edit.range.start + made.range.len() - made.text.len();
        edit.range = start..start + edit.range.len();
    }
    Some(edit)
}

impl Replacement {
    fn clashes_with(&self, other: &Replacement) -> bool {
        let (one, other_edit) = (&self.edit, &other.edit);
        let overlaps = one.range.start < other_edit.range.end && other_edit.range.start < one.range.end;
        self.file == other.file && overlaps && one != other_edit
    }
}

/// In their order in each file.
fn edits_by_file(replacements: &[Replacement]) -> BTreeMap<RelPath, Vec<Edit>> {
    let mut by_file: BTreeMap<RelPath, Vec<Edit>> = BTreeMap::new();
    for Replacement { file, edit, .. } in replacements {
        by_file.entry(file.clone()).or_default().push(edit.clone());
    }
    for edits in by_file.values_mut() {
        edits.sort_by_key(|edit| edit.range.start);
        edits.dedup();
    }
    by_file
}

fn patch_of(project: &Project, replacements: &[Replacement]) -> Patch {
    let mut patch = Patch::default();
    for (file, edits) in edits_by_file(replacements) {
        let text = SourceText::decode(&project.tree.read(&file).unwrap_or_default());
        let change = apply_edits(text.as_str(), &edits).and_then(|text| project.tree.rewrite(&file, &text));
        patch = patch.then(&change.unwrap_or_default());
    }
    patch
}
