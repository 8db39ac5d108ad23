//! The other way out when a change was meant: the tests are made to expect what the code now gives.
//!
//! Invariant: only a literal that an assertion compares with is replaced, and only by a literal, so no test is weakened
//! and no crash becomes expected. An update is given only after its tests have passed with it, and it is never a fix.

mod literal;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use redgreen_core::words::{brief, count};
use redgreen_core::{Edit, Expectation, Failure, Patch, RelPath, TestId};
use redgreen_runners::Run;

use crate::error::EngineError;
use crate::observe::failure;
use crate::project::Project;
use crate::project::tree::Tree;

/// How many of one test's assertions are updated, each at the cost of a run.
const MAX_ASSERTIONS: usize = 8;
const VALUE_WIDTH: usize = 40;

/// Runs some tests with a patch of the project's tree.
pub(crate) type Trial<'a> = &'a dyn Fn(&Patch, &[TestId]) -> Result<Arc<Run>, EngineError>;

#[derive(Clone)]
struct Replacement {
    /// The test with all its cases, as a parameter is a part of a case's id.
    family: String,
    file: RelPath,
    /// Of the file as it is in the project.
    edit: Edit,
}

/// The update of as many of these failing tests as pass with one.
pub(crate) fn update(
    project: &Project,
    baseline: &Run,
    tests: &[TestId],
    trial: Trial,
) -> Result<Option<Expectation>, EngineError> {
    let mut replacements: Vec<Replacement> = Vec::new();
    let mut failures: Vec<Failure> = tests.iter().filter_map(|id| baseline.failure(id)).map(failure).collect();
    for round in 0.. {
        let earlier = replacements.clone();
        let tree = project.tree.with(&patch_of(project, &earlier));
        let mut given_up = BTreeSet::new();
        for failed in &failures {
            match replacement_for(project, &tree, &earlier, failed).filter(|_| round < MAX_ASSERTIONS) {
                Some(new) if replacements.iter().all(|known| !known.clashes_with(&new)) => replacements.push(new),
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
            let updated = tests.iter().filter(|id| is_updated(id)).cloned().collect();
            return Ok(expectation(project, updated, &replacements[0], patch));
        }
        replacements.retain(|it| !spoilt.contains(&&it.file));
        failures.retain(|failed| !spoilt.contains(&&failed.id.file()));
    }
    Ok(None)
}

/// Whether a file has lost a test, or has another that fails now, as when two share a value.
fn is_spoilt(file: &RelPath, baseline: &Run, run: &Run, is_updated: &dyn Fn(&TestId) -> bool) -> bool {
    let tests_in = |run: &Run| run.results.keys().filter(|id| id.file() == *file).count();
    let mut others = run.failures().map(|test| &test.id).filter(|id| id.file() == *file && !is_updated(id));
    tests_in(run) != tests_in(baseline) || others.any(|id| baseline.failure(id).is_none())
}

/// `tree` has the `earlier` replacements. `None` also for a value that changes from run to run.
fn replacement_for(project: &Project, tree: &Tree, earlier: &[Replacement], failed: &Failure) -> Option<Replacement> {
    let file = failed.id.file();
    let source = tree.source(&file).filter(|_| failed.file == file && project.suite.is_test_file(&file))?;
    let mut edit = literal::rewrite(&source, failed).filter(|edit| project.mask.apply(&edit.text) == edit.text)?;
    for made in edits_by_file(earlier).remove(&file).unwrap_or_default() {
        if edit.range.end <= made.range.start {
            break;
        }
        if edit.range.start < made.range.start + made.text.len() {
            return None;
        }
        let start = edit.range.start + made.range.len() - made.text.len();
        edit.range = start..start + edit.range.len();
    }
    Some(Replacement { family: failed.id.family().to_owned(), file, edit })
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
        patch = patch.then(&project.tree.edit(&file, &edits).unwrap_or_default());
    }
    patch
}

fn expectation(project: &Project, tests: Vec<TestId>, first: &Replacement, patch: Patch) -> Option<Expectation> {
    let source = project.tree.source(&first.file)?;
    let (old, new) = (&source.text().as_str()[first.edit.range.clone()], &first.edit.text);
    described(tests, &first.file, source.text().line_of(first.edit.range.start), [old, new], patch)
}

/// The values are the old and the new one of the first replacement, at that line. `None` without a test.
pub(crate) fn described(
    tests: Vec<TestId>,
    file: &RelPath,
    line: u32,
    [old, new]: [&str; 2],
    patch: Patch,
) -> Option<Expectation> {
    let title = match tests.len() {
        1 => format!("Update the expectation from {} to {}", brief(old, VALUE_WIDTH), brief(new, VALUE_WIDTH)),
        several => format!("Update {}", count(several, "test")),
    };
    let (test, file, diff) = (tests.first()?.clone(), file.clone(), patch.to_diff());
    Some(Expectation { title, test, tests, file, line, old: old.to_owned(), new: new.to_owned(), diff, patch })
}
