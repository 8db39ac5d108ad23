//! A result as the workflow commands of GitHub Actions.
//!
//! Invariant: each annotation is one line, so a project's text can neither end it nor start a command of its own.

use redgreen_core::words::brief;
use redgreen_core::{Outcome, RelPath};

use crate::question;
use crate::record::Record;
use crate::terminal::plain;
use crate::wording::{headline, leading_suspects};

/// GitHub shows ten annotations of a kind for one step.
const SHOWN: usize = 10;
const MESSAGE_LINES: usize = 20;
const MESSAGE_WIDTH: usize = 300;
const TITLE_WIDTH: usize = 200;

/// `folder` is the project's place in the repository.
pub fn annotations(record: &Record, folder: &RelPath) -> String {
    let report = record.report();
    let at = |file: &RelPath, line: u32| match folder.join(file.as_str()) {
        Ok(path) if !file.is_root() => format!("file={},line={line},", property(path.as_str())),
        _ => String::new(),
    };
    let mut lines = Vec::new();
    // What failed before a judged change is not its doing, and its lines are those of another tree.
    let failures = if report.diff.is_some() { &report.broken } else { &report.failures };
    for failure in failures.iter().take(SHOWN) {
        lines.push(command("error", &at(&failure.file, failure.line), failure.id.short(), &failure.message));
    }
    for edit in report.test_edits.iter().take(SHOWN) {
        let level = if edit.kind.loosens() { "warning" } else { "notice" };
        let message = format!("{}\n- {}\n+ {}", edit.summary(), edit.old, edit.new);
        lines.push(command(level, &at(&edit.file, edit.line), "Edited test", &message));
    }
    for change in report.differences.iter().take(SHOWN) {
        lines.push(command("warning", &at(&change.file, change.line), "Changed behaviour", &change.summary()));
    }
    for untested in report.untested.iter().take(SHOWN) {
        lines.push(command("warning", &at(&untested.file, untested.line), "Untested", &untested.summary()));
    }
    for suspect in leading_suspects(report).0.into_iter().take(SHOWN) {
        let evidence: Vec<&str> = suspect.evidence.iter().map(|evidence| evidence.text.as_str()).collect();
        lines.push(command("warning", &at(&suspect.file, suspect.line), "Likely cause", &evidence.join("\n")));
    }
    for experiment in question::experiments(report) {
        let title = format!("{}, not a fix: {}", experiment.label, experiment.title);
        lines.push(command("notice", "", &title, &format!("{}\n\n{}", experiment.doubt, experiment.diff)));
    }
    if let (Some(asked), Some(asking)) = (&report.question, question::asking(report)) {
        let message = format!("{}\n\n{}\n{}", asking.question, asking.instruction, asking.command);
        lines.push(command("notice", &at(&asked.file, asked.line), "Question", &message));
    }
    let change = report.patch.as_ref().filter(|_| report.diff.is_none()).and_then(|patch| patch.first_change());
    let place = change.map(|change| at(&change.file, change.line)).unwrap_or_default();
    let message = match record.readable_diff().filter(|_| report.diff.is_none()) {
        Some(diff) => format!("{}\n\n{diff}", report.reason),
        None => report.reason.clone(),
    };
    let level = if report.outcome.exit_code() > 1 || report.outcome == Outcome::Rejected { "error" } else { "notice" };
    // First, since what is past the limit is dropped.
    lines.insert(0, command(level, &place, &format!("redgreen: {}", headline(report)), &message));
    lines.concat()
}

fn command(level: &str, place: &str, title: &str, message: &str) -> String {
    let lines: Vec<String> =
        message.lines().take(MESSAGE_LINES).map(|line| plain(line).chars().take(MESSAGE_WIDTH).collect()).collect();
    format!("::{level} {place}title={}::{}\n", property(&plain(&brief(title, TITLE_WIDTH))), data(&lines.join("\n")))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
