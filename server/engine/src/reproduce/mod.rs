//! From a bug report to a failing test.
//!
//! Invariant: `reproduced` means that three of three cold runs failed with one fingerprint, in the way that the report
//! describes, through the project's own code. The report's code runs only as a test, in the sandbox.

mod confirm;
mod fix;
mod narrow;

use std::sync::Arc;

use redgreen_core::words::one_line;
use redgreen_core::{
    Cancel, Cancelled, Note, NoteKind, Outcome, Patch, RelPath, Reproduction, SourceText, Stage, TestError,
};
use redgreen_repro::{Case, Draft, Observation, ReportText, TestFile, Verdict};
use redgreen_runners::{Run, RunRequest};
use redgreen_sandbox::{Isolation, Mirror, Sandbox};

pub(crate) use self::fix::fix_report;
pub use self::narrow::Fault;
pub(crate) use self::narrow::narrow;
use crate::session::Session;
use crate::settings::cache_dir;
use crate::tree::Tree;
use crate::{EngineError, Finished, Job};

/// A bug report, and the test that is wanted of it.
#[derive(Clone, Debug)]
pub struct BugReport {
    text: ReportText,
    /// Mark the test as a strict expected failure, so that it can be merged before the fix.
    pub expected_failure: bool,
}

impl BugReport {
    pub const MAX_BYTES: usize = redgreen_repro::MAX_REPORT_BYTES;

    pub fn new(bytes: &[u8]) -> Result<BugReport, EngineError> {
        let text = ReportText::decode(bytes).map_err(|error| EngineError::BadInput(error.to_string()))?;
        Ok(BugReport { text, expected_failure: false })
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
pub(crate) fn analyze(job: &Job, report: &BugReport, finished: &mut Finished) -> Result<(), EngineError> {
    let root = job.canonical_root()?;
    let sandbox = Sandbox::probe(Isolation::None, None, &job.host, &cache_dir(&job.host))?;
    let mirror = Arc::new(Mirror::open(&sandbox, &root, &job.cancel)?);
    let tree = Tree::new(mirror.clone());
    let Some(case) = read(report, &Files::new(&mirror, &tree), &job.cancel, finished)? else { return Ok(()) };
    match case.judge(None) {
        Ok(draft) => {
            let file = draft.file(report.expected_failure);
            finished.end(Outcome::Analyzed, format!("By the report, {}. Nothing was run.", draft.summary()));
            deliver(&draft, &file, patch_of(&mirror, &tree, &file)?, finished);
        }
        Err(verdict) => conclude(verdict, finished),
    }
    Ok(())
}

pub(crate) fn reproduce(session: &Session, report: &BugReport, finished: &mut Finished) -> Result<(), EngineError> {
    by_rules(session, report, finished)?;
    let again = |text: &str, finished: &mut Finished| {
        by_rules(session, &BugReport { text: BugReport::new(text.as_bytes())?.text, ..report.clone() }, finished)
    };
    crate::consult::restate(session, report.text.as_str(), &again, finished)
}

fn by_rules(session: &Session, report: &BugReport, finished: &mut Finished) -> Result<(), EngineError> {
    session.job.events.stage(Stage::Reproduce);
    let Some(case) = read(report, &Files::new(&session.mirror, &session.tree), &session.job.cancel, finished)? else {
        return Ok(());
    };
    let observation = match case.scratch() {
        None => None,
        Some(scratch) => {
            let run = session.run(&RunRequest { first: true, ..request(session, &scratch)? })?;
            count_runs(finished, 1);
            let Some(observation) = Observation::from_results(run.results.values()) else {
                conclude(case.broken(&unanswered(&run, &scratch)?), finished);
                return Ok(());
            };
            Some(observation)
        }
    };
    match case.judge(observation) {
        Ok(draft) => confirm::confirm(session, draft, report.expected_failure, finished)?,
        Err(verdict) => conclude(verdict, finished),
    }
    Ok(())
}

fn read(
    report: &BugReport,
    files: &Files,
    cancel: &Cancel,
    finished: &mut Finished,
) -> Result<Option<Case>, Cancelled> {
    finished.report.reproduction = Some(Reproduction::default());
    let case = Case::read(&report.text, files, cancel);
    cancel.check()?;
    match case {
        Ok(case) => {
            add_notes(case.notes(), finished);
            Ok(Some(case))
        }
        Err(verdict) => {
            conclude(verdict, finished);
            Ok(None)
        }
    }
}

/// Why a scratch test gave no answer.
fn unanswered(run: &Run, scratch: &TestFile) -> Result<String, EngineError> {
    match run.failures().find_map(|result| result.error.as_ref()) {
        Some(error) if error.kind == TestError::TIMEOUT => {
            Err(EngineError::Setup(format!("the report's code {}; raise --test-timeout", error.message)))
        }
        Some(error) if error.message.contains("<<") => Ok("its results are too large to read.".to_owned()),
        Some(error) => Ok(format!("{}: {}", error.kind, one_line(&error.message))),
        None => Err(EngineError::Setup(format!(
            "the project's runner does not pick up a test in {}; check `redgreen doctor`, or set `command` in redgreen.toml",
            scratch.path
        ))),
    }
}

fn patch_of(mirror: &Mirror, tree: &Tree, file: &TestFile) -> Result<Patch, EngineError> {
    let patch = tree.rewrite(&file.path, &file.text).filter(|_| mirror.can_write(&file.path));
    let why = "it is behind a link, or its encoding lacks a character of the test; move or re-encode it";
    patch.ok_or_else(|| EngineError::Setup(format!("cannot write a test to {}: {why}", file.path)))
}

/// A cold run of the new tests of a file.
fn request(session: &Session, file: &TestFile) -> Result<RunRequest, EngineError> {
    let patch = patch_of(&session.mirror, &session.tree, file)?;
    Ok(session.request(&session.tree.with(&patch), &file.select))
}

fn count_runs(finished: &mut Finished, runs: usize) {
    finished.report.reproduction.get_or_insert_default().runs += runs;
}

fn add_notes(notes: &[Note], finished: &mut Finished) {
    let report = &mut finished.report;
    for note in notes {
        match note.kind {
            NoteKind::Question => report.questions.push(note.text.clone()),
            NoteKind::Assumption => report.assumptions.push(note.text.clone()),
            NoteKind::Fact => {}
        }
        report.reproduction.get_or_insert_default().notes.push(note.clone());
    }
}

fn conclude(verdict: Verdict, finished: &mut Finished) {
    add_notes(&verdict.questions, finished);
    finished.end(verdict.outcome, verdict.reason);
}

fn deliver(draft: &Draft, file: &TestFile, patch: Patch, finished: &mut Finished) {
    add_notes(draft.notes(), finished);
    let reproduction = finished.report.reproduction.get_or_insert_default();
    (reproduction.file, reproduction.weak) = (Some(file.path.clone()), draft.is_weak());
    finished.report.patch = Some(patch);
}
