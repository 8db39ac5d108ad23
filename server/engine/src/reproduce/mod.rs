//! From a bug report to a failing test.
//!
//! Invariant: `reproduced` means that three of three cold runs failed with one fingerprint, in the way that the report
//! describes, through the project's own code. The report's code runs only as a test, in the sandbox.

mod answer_test;
mod at_revision;
mod call_test;
mod comment;
mod confirm;
mod narrow;
mod rules;
mod written;

use std::sync::Arc;

use redgreen_core::{Cancel, Cancelled, Note, NoteKind, Outcome, Patch, RelPath, Report, Reproduction, SourceText};
use redgreen_repro::{Draft, NoTest, ReportText, ResolvedReport, TestFile};
use redgreen_runners::RunRequest;
use redgreen_sandbox::{Isolation, Mirror, Sandbox};
use tracing::info;

pub(crate) use self::answer_test::test_of_answer;
pub(crate) use self::call_test::{CallTest, Expected, draft_call_test};
pub(crate) use self::comment::comment_for_reporter;
pub use self::narrow::Fault;
pub(crate) use self::narrow::narrow;
use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::Tree;
use crate::propose::model::{Model, write_test};
use crate::request::Job;
use crate::settings::cache_dir;

/// A bug report, and the test that is wanted of it.
#[derive(Clone, Debug)]
pub struct BugReport {
    text: ReportText,
    /// Mark the test as a strict expected failure, so that it can be merged before the fix.
    pub expected_failure: bool,
    /// The revision that it was reported on, if the bug is to be looked for there first.
    pub at: Option<String>,
}

impl BugReport {
    const SHOWN_LINES: usize = 80;
    pub const MAX_BYTES: usize = redgreen_repro::MAX_REPORT_BYTES;

    pub fn new(bytes: &[u8]) -> Result<BugReport, EngineError> {
        let text = ReportText::decode(bytes).map_err(|error| EngineError::BadInput(error.to_string()))?;
        Ok(BugReport::of(text))
    }

    fn of(text: ReportText) -> BugReport {
        BugReport { text, expected_failure: false, at: None }
    }

    pub(crate) fn text(&self) -> &str {
        self.text.as_str()
    }

    /// What a result keeps of it. A key is hidden first, as half of one would pass the mask.
    pub(crate) fn start(&self) -> String {
        redgreen_core::hide_key_blocks(self.text.as_str())
            .lines()
            .take(BugReport::SHOWN_LINES)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// The files that git does not ignore, as the user sees them.
struct Files<'a> {
    tree: &'a Tree,
    paths: Vec<RelPath>,
}

impl<'a> Files<'a> {
    fn new(mirror: &Mirror, tree: &'a Tree) -> Files<'a> {
        let on_disk = mirror.files().iter().filter(|file| !mirror.is_ignored(file));
        let mut paths: Vec<RelPath> = on_disk.chain(tree.patch.paths()).cloned().collect();
        paths.sort();
        paths.dedup();
        Files { tree, paths }
    }
}

impl redgreen_repro::Tree for Files<'_> {
    fn files(&self) -> &[RelPath] {
        &self.paths
    }

    fn text(&self, path: &RelPath) -> Option<String> {
        Some(SourceText::decode(&self.tree.read(path)?).as_str().to_owned())
    }
}

/// Reads the report and drafts its test. It needs no sandbox and no runner, since it runs nothing.
pub(crate) fn analyze(job: &Job, report: &BugReport, result: &mut Report) -> Result<(), EngineError> {
    let root = job.canonical_root()?;
    let sandbox = Sandbox::probe(Isolation::None, None, &job.host, &cache_dir(&job.host))?;
    let mirror = Arc::new(Mirror::open(&sandbox, &root, &job.cancel)?);
    let tree = Tree::new(mirror.clone());
    let Some(resolved) = read(report, &Files::new(&mirror, &tree), &job.cancel, result)? else { return Ok(()) };
    match resolved.judge(None) {
        Ok(draft) => {
            let file = draft.file(report.expected_failure);
            result.end(Outcome::Analyzed, format!("By the report, {}. Nothing was run.", draft.summary()));
            deliver(&draft, &file, patch_of(&mirror, &tree, &file)?, result);
        }
        Err(no_test) => conclude(no_test, result),
    }
    Ok(())
}

pub(crate) fn reproduce(
    project: &Project,
    model: Option<&Model>,
    report: &BugReport,
    result: &mut Report,
) -> Result<(), EngineError> {
    match &report.at {
        Some(revision) => at_revision::reproduce(project, model, report, revision, result),
        None => {
            rules::reproduce(project, report, result)?;
            ask_model(project, model, report, result)
        }
    }
}

/// Only where the rules have fallen short.
fn ask_model(
    project: &Project,
    model: Option<&Model>,
    report: &BugReport,
    result: &mut Report,
) -> Result<(), EngineError> {
    let is_weak = result.reproduction.as_ref().is_some_and(|reproduction| reproduction.weak);
    let falls_short = is_weak || matches!(result.outcome, Outcome::NeedsInfo | Outcome::Stale);
    match model {
        Some(model) if falls_short => {
            write_test(project, model, report.text(), &mut written::Judge::new(project, report, result))
        }
        _ => Ok(()),
    }
}

fn read(
    report: &BugReport,
    files: &Files,
    cancel: &Cancel,
    result: &mut Report,
) -> Result<Option<ResolvedReport>, Cancelled> {
    result.reproduction = Some(Reproduction::default());
    let resolved = ResolvedReport::read(&report.text, files, cancel);
    cancel.check()?;
    match resolved {
        Ok(resolved) => {
            add_notes(resolved.notes(), result);
            Ok(Some(resolved))
        }
        Err(no_test) => {
            conclude(no_test, result);
            Ok(None)
        }
    }
}

fn patch_of(mirror: &Mirror, tree: &Tree, file: &TestFile) -> Result<Patch, EngineError> {
    if mirror.can_write(&file.path)
        && let Some(patch) = tree.rewrite(&file.path, &file.text)
    {
        return Ok(patch);
    }
    let why = "it is behind a link, or its encoding lacks a character of the test; move or re-encode it";
    Err(EngineError::Setup(format!("cannot write a test to {}: {why}", file.path)))
}

/// A cold run of the new tests of a file.
fn request(project: &Project, file: &TestFile) -> Result<RunRequest, EngineError> {
    let patch = patch_of(&project.mirror, &project.tree, file)?;
    Ok(project.request(&project.tree.with(&patch), &file.select))
}

fn count_runs(result: &mut Report, runs: usize) {
    result.reproduction.get_or_insert_default().runs += runs;
}

fn add_notes(notes: &[Note], result: &mut Report) {
    for note in notes {
        match note.kind {
            NoteKind::Question => result.questions.push(note.text.clone()),
            NoteKind::Assumption => result.assumptions.push(note.text.clone()),
            NoteKind::Fact => {}
        }
        result.reproduction.get_or_insert_default().notes.push(note.clone());
    }
}

fn conclude(no_test: NoTest, result: &mut Report) {
    info!(outcome = ?no_test.outcome, "the report gives no test");
    add_notes(&no_test.questions, result);
    result.end(no_test.outcome, no_test.reason);
}

fn deliver(draft: &Draft, file: &TestFile, patch: Patch, result: &mut Report) {
    add_notes(draft.notes(), result);
    let reproduction = result.reproduction.get_or_insert_default();
    reproduction.file = Some(file.path.clone());
    reproduction.weak = draft.is_weak();
    result.patch = Some(patch);
}
