//! `redgreen.reproduce`: writes a test for a bug report, or a minimal one for a failing test's faulty function.
//!
//! The test reaches the user as a workspace edit. Once it has landed it is run, so that "Find a fix" is on offer.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use redgreen_core::{RelPath, SourceText, TestId};
use redgreen_engine::{BugReport, Consult, Fault, Task};
use redgreen_syntax::Language;
use serde_json::json;
use tower_lsp_server::ls_types::Range;

use super::{Arguments, Command, Offer, Place};
use crate::jobs::{Adopt, Run};
use crate::workspace::Workspace;
use crate::{position, uri};

pub const COMMAND: Command = Command { name: "redgreen.reproduce", run, offer };

const TITLE: &str = "Write a reproduction test";
/// Some editors always select the character under the cursor, and a word is no report either.
const MIN_SELECTION: usize = 12;

fn run(workspace: &mut Workspace, arguments: &Arguments) -> Result<(), String> {
    start(workspace, arguments, Consult::No)
}

pub fn start(workspace: &mut Workspace, arguments: &Arguments, consult: Consult) -> Result<(), String> {
    let task = match (report_text(workspace, arguments)?, arguments.get::<Vec<TestId>>("tests")?) {
        (Some(bytes), _) => {
            let mut report = BugReport::new(&bytes).map_err(|error| error.to_string())?;
            report.expected_failure = arguments.get("expectedFailure")?.unwrap_or(false);
            Task::Reproduce(report)
        }
        (None, tests) => {
            let none = "There is no report to reproduce; open it as a Markdown file, or select its text";
            Task::Narrow(fault(workspace, &tests.unwrap_or_default()).ok_or(none)?)
        }
    };
    let run = Run { adopt: Adopt::Never, consult, ..Run::new(task, Vec::new(), true) };
    workspace.start(run.then(|workspace, finished| {
        let (Some(patch), Some(reproduction)) = (&finished.report.patch, &finished.report.reproduction) else { return };
        // The new test is red on purpose, so no search starts until it is asked for.
        patch.paths().for_each(|file| workspace.new_tests.typed_in(file));
        match workspace.apply(TITLE, patch.clone(), None) {
            Ok(()) => workspace.landing.iter_mut().for_each(|landing| landing.tests.clone_from(&reproduction.tests)),
            Err(why) => workspace.warn(why),
        }
    }));
    Ok(())
}

/// The given text, the given file, or else the Markdown file that the user was last in.
fn report_text(workspace: &mut Workspace, arguments: &Arguments) -> Result<Option<Vec<u8>>, String> {
    if let Some(text) = arguments.get::<String>("text")? {
        return Ok(Some(text.into_bytes()));
    }
    let root = workspace.files.root.real.clone();
    let named = arguments.uri().and_then(|uri| uri::to_path(&uri)).filter(|path| !path.is_dir());
    let named = named.or(arguments.words.first().map(PathBuf::from));
    let is_bare = arguments.get::<Vec<TestId>>("tests")?.is_none();
    let recent = workspace.recent.as_ref().filter(|file| is_bare && is_markdown(file)).map(|file| file.under(&root));
    let Some(path) = named.or(recent) else { return Ok(None) };
    if let Some(text) = workspace.files.root.file(&path).and_then(|file| workspace.files.buffers().remove(&file)) {
        return Ok(Some(text.into_bytes()));
    }
    let read = |file| {
        let mut bytes = Vec::new();
        std::io::Read::read_to_end(&mut std::io::Read::take(file, BugReport::MAX_BYTES as u64 + 1), &mut bytes)
            .map(|_| bytes)
    };
    let bytes = std::fs::File::open(root.join(&path)).and_then(read);
    bytes
        .map(Some)
        .map_err(|error| format!("Cannot read {}: {error}; give a file that holds the report", path.display()))
}

/// The first of these failures, or of all, whose cause is known.
fn fault(workspace: &Workspace, tests: &[TestId]) -> Option<Fault> {
    let findings = &workspace.findings;
    let failures = findings.failures.iter().map(|failure| &failure.item);
    failures.filter(|failure| tests.is_empty() || tests.contains(&failure.id)).find_map(|failure| {
        let cause = findings
            .causes
            .iter()
            .find(|cause| Some(cause.item.group) == failure.group && cause.item.function.is_some())?;
        let fix = findings.fix.as_ref().filter(|fix| fix.is_current(&workspace.files)).map(|fix| fix.verified.clone());
        let fix = fix.filter(|fix| fix.targets().contains(&failure.id));
        let changed = fix.as_ref().filter(|fix| fix.targets().len() == 1).and_then(|fix| fix.patch().first_change());
        Some(Fault { test: failure.id.clone(), cause: changed.unwrap_or_else(|| cause.item.location()), fix })
    })
}

fn offer(place: &Place) -> Option<Offer> {
    let (workspace, file) = (place.workspace, place.file);
    let report = |argument| Offer { title: TITLE.to_owned(), repairs: false, argument };
    let text = workspace.files.text(file);
    if let Some(words) = text.and_then(|text| {
        selection(text, place.range, workspace.files.columns).or_else(|| comment(file, text, place.range))
    }) {
        let words = if Language::of(file).is_some() { uncommented(&words) } else { words };
        return Some(report(json!({ "text": words })));
    }
    if is_markdown(file) {
        return Some(report(json!({ "uri": workspace.files.uri(file)? })));
    }
    let tests: Vec<TestId> = place.failures.iter().map(|failure| failure.id.clone()).collect();
    fault(workspace, &tests).and_then(|_| place.offer("Write a minimal test of the faulty function"))
}

fn is_markdown(file: &RelPath) -> bool {
    matches!(file.extension(), Some("md" | "markdown"))
}

fn selection(text: &SourceText, range: Range, columns: position::Columns) -> Option<String> {
    let [start, end] = [range.start, range.end].map(|at| position::offset(text, at, columns));
    let selected = text.as_str().get(start..end)?;
    (selected.trim().len() >= MIN_SELECTION).then(|| selected.to_owned())
}

/// The run of comment lines at the cursor, if it speaks of a call.
fn comment(file: &RelPath, text: &SourceText, range: Range) -> Option<String> {
    Language::of(file)?;
    let at = range.start.line.saturating_add(1);
    let reach =
        |lines: &mut dyn Iterator<Item = u32>| lines.take_while(|&line| content(text.line(line)).is_some()).last();
    let lines: RangeInclusive<u32> = reach(&mut (1..=at).rev())?..=reach(&mut (at..=text.line_count()))?;
    Some(lines.map(|line| text.line(line)).collect::<Vec<_>>().join("\n")).filter(|words| words.contains('('))
}

/// What a comment line says.
fn content(line: &str) -> Option<&str> {
    let line = line.trim();
    let rest = ["#", "//", "/**", "/*", "*/", "* "]
        .iter()
        .find_map(|mark| line.strip_prefix(mark))
        .or((line == "*").then_some(""))?;
    Some(rest.strip_prefix(' ').unwrap_or(rest).trim_end_matches("*/"))
}

fn uncommented(text: &str) -> String {
    let lines: Option<Vec<&str>> = text.lines().filter(|line| !line.trim().is_empty()).map(content).collect();
    lines.map_or_else(|| text.to_owned(), |lines| lines.join("\n"))
}
