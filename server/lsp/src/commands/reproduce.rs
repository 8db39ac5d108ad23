//! `redgreen.reproduce`: writes a test for a bug report, or a minimal one for a failing test's faulty function.
//!
//! The test reaches the user as a workspace edit. Once it is in the files it is run, so that "Find a fix" is on offer.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use redgreen_core::{RelPath, SourceText, TestId};
use redgreen_engine::BugReport;
use redgreen_syntax::Language;
use redgreen_workspace::{Help, Request};
use serde_json::{Value, json};

use super::{Arguments, Command, Offer, Place};
use crate::folder::Folder;
use crate::protocol::position;

pub const COMMAND: Command = Command { name: "redgreen.reproduce", run, offer };

const NO_REPORT: &str = "There is no report to reproduce; open it as a Markdown file, or select its text";
/// Some editors always select the character under the cursor, and a word is no report either.
const MIN_SELECTION: usize = 12;
const COMMENT_MARKS: [&str; 6] = ["#", "//", "/**", "/*", "*/", "* "];

fn run(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    folder.submit(request(folder, arguments, Help::None)?)
}

pub fn request(folder: &Folder, arguments: &Arguments, help: Help) -> Result<Request, String> {
    let text = report_text(folder, arguments)?;
    let tests: Vec<TestId> = arguments.get("tests")?.unwrap_or_default();
    let Some(text) = text else {
        return Ok(Request::Narrow { fault: folder.workspace.view().fault(&tests).ok_or(NO_REPORT)?, help });
    };
    let mut report = BugReport::new(&text).map_err(|error| error.to_string())?;
    report.expected_failure = arguments.get("expectedFailure")?.unwrap_or(false);
    Ok(Request::Reproduce { report, help })
}

/// The given text, or that of the report's file.
fn report_text(folder: &Folder, arguments: &Arguments) -> Result<Option<Vec<u8>>, String> {
    if let Some(text) = arguments.get::<String>("text")? {
        return Ok(Some(text.into_bytes()));
    }
    let Some(path) = report_file(folder, arguments)? else { return Ok(None) };
    let documents = folder.workspace.view().documents;
    if let Some(file) = folder.files.file(&path)
        && documents.is_open(&file)
        && let Some(text) = documents.text(&file)
    {
        return Ok(Some(text.as_str().as_bytes().to_vec()));
    }
    match read_report(&folder.files.root().join(&path)) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) => Err(format!("Cannot read {}: {error}; give a file that holds the report", path.display())),
    }
}

/// The given file, or without any argument the Markdown file that the user was last in.
fn report_file(folder: &Folder, arguments: &Arguments) -> Result<Option<PathBuf>, String> {
    let has_tests = arguments.get::<Vec<TestId>>("tests")?.is_some();
    if let Some(named) = arguments.file_of_uri().or(arguments.words.first().map(PathBuf::from)) {
        return Ok(Some(named));
    }
    match folder.workspace.view().recent_file {
        Some(file) if !has_tests && is_markdown(file) => Ok(Some(file.under(folder.files.root()))),
        _ => Ok(None),
    }
}

/// Reads just enough to tell that a report is too long.
fn read_report(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(BugReport::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn offer(place: &Place) -> Option<Offer> {
    if let Some(text) = report_at(place) {
        return Some(offer_for_report(json!({ "text": text })));
    }
    if is_markdown(place.file) {
        return Some(offer_for_report(json!({ "uri": place.files.uri(place.file)? })));
    }
    let tests: Vec<TestId> = place.failures.iter().map(|failure| failure.id.clone()).collect();
    place.view.fault(&tests)?;
    place.offer("Write a minimal test of the faulty function")
}

fn offer_for_report(argument: Value) -> Offer {
    Offer { title: "Write a reproduction test".to_owned(), is_quick_fix: false, argument }
}

fn is_markdown(file: &RelPath) -> bool {
    matches!(file.extension(), Some("md" | "markdown"))
}

/// The selection, or in code the comment at the cursor.
fn report_at(place: &Place) -> Option<String> {
    let text = place.view.documents.text(place.file)?;
    let selected = selection(text, place);
    if Language::of(place.file).is_none() {
        return selected;
    }
    let report = selected.or_else(|| comment(text, place.range.start.line.saturating_add(1)))?;
    Some(uncommented(&report))
}

fn selection(text: &SourceText, place: &Place) -> Option<String> {
    let start = position::offset(text, place.range.start, place.files.columns());
    let end = position::offset(text, place.range.end, place.files.columns());
    let selected = text.as_str().get(start..end)?;
    if selected.trim().len() < MIN_SELECTION { None } else { Some(selected.to_owned()) }
}

/// The run of comment lines around this line, if it speaks of a call.
fn comment(text: &SourceText, line: u32) -> Option<String> {
    let is_comment = |line: &u32| comment_content(text.line(*line)).is_some();
    let first = (1..=line).rev().take_while(is_comment).last()?;
    let last = (line..=text.line_count()).take_while(is_comment).last()?;
    let lines: Vec<&str> = (first..=last).map(|line| text.line(line)).collect();
    let comment = lines.join("\n");
    if comment.contains('(') { Some(comment) } else { None }
}

/// What a comment line says.
fn comment_content(line: &str) -> Option<&str> {
    let line = line.trim();
    if line == "*" {
        return Some("");
    }
    let rest = COMMENT_MARKS.iter().find_map(|mark| line.strip_prefix(mark))?;
    Some(rest.strip_prefix(' ').unwrap_or(rest).trim_end_matches("*/"))
}

/// Without its comment marks, if every line has one.
fn uncommented(text: &str) -> String {
    let lines: Option<Vec<&str>> = text.lines().filter(|line| !line.trim().is_empty()).map(comment_content).collect();
    lines.map_or_else(|| text.to_owned(), |lines| lines.join("\n"))
}
