//! Words each mark as a diagnostic, and publishes the files whose diagnostics have changed.
//!
//! Invariant: the first line of a message stands alone, as some editors show no more.

use std::collections::BTreeMap;

use redgreen_core::words::{brief, count, one_line, sentence};
use redgreen_core::{Failure, Location, RelPath};
use redgreen_workspace::{FixKind, Mark, MarkKind, Review, View};
use tower_lsp_server::ls_types::{self as lsp, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Uri};

use crate::client::Client;
use crate::files::Files;

const MESSAGE_WIDTH: usize = 160;
const NAME_WIDTH: usize = 80;
const MAX_RELATED: usize = 5;

/// The URI is kept because a file's spelling can change when it is opened.
type ByFile = BTreeMap<RelPath, (Uri, Vec<Diagnostic>)>;

/// What the editor has been sent.
#[derive(Default)]
pub struct PublishedDiagnostics(ByFile);

impl PublishedDiagnostics {
    pub fn update(&mut self, view: &View, files: &Files, client: &Client) {
        let mut now = ByFile::new();
        for mark in &view.annotations.marks {
            add(&mut now, &mark.at.file, diagnostic(mark, view, files), files);
        }
        for (at, code, note) in view.review().map(hints).unwrap_or_default() {
            let wording = Wording::new(code, DiagnosticSeverity::HINT, brief(&sentence(&note), 2 * MESSAGE_WIDTH));
            add(&mut now, &at.file, wording.place(&at, view, files), files);
        }
        // An editor without a status item shows only diagnostics, and none would read as green.
        if !client.abilities.takes_status {
            for (at, message) in view.obstacles() {
                let wording = Wording::new("tests-not-run", DiagnosticSeverity::ERROR, message);
                add(&mut now, &at.file, wording.place(&at, view, files), files);
            }
        }
        self.replace(now, client);
    }

    pub fn clear(&mut self, client: &Client) {
        self.replace(ByFile::new(), client);
    }

    /// Makes the next update send this file's diagnostics, even if they are the same.
    pub fn send_again(&mut self, file: &RelPath) {
        if let Some((_, diagnostics)) = self.0.get_mut(file) {
            diagnostics.clear();
        }
    }

    fn replace(&mut self, now: ByFile, client: &Client) {
        for (file, (uri, _)) in &self.0 {
            if now.get(file).is_none_or(|(new_uri, _)| new_uri != uri) {
                client.publish_diagnostics(uri.clone(), Vec::new());
            }
        }
        for (file, entry) in &now {
            if self.0.get(file) != Some(entry) {
                let (uri, diagnostics) = entry.clone();
                client.publish_diagnostics(uri, diagnostics);
            }
        }
        self.0 = now;
    }
}

fn add(all: &mut ByFile, file: &RelPath, diagnostic: Option<Diagnostic>, files: &Files) {
    if let Some(uri) = files.uri(file) {
        let (_, diagnostics) = all.entry(file.clone()).or_insert((uri, Vec::new()));
        diagnostics.extend(diagnostic);
    }
}

/// Each with its code. A line gets one difference at most; its hover has them all.
fn hints(review: &Review) -> Vec<(Location, &'static str, String)> {
    let mut hints: Vec<_> = review.differences().map(|it| (it.location(), "changed-behaviour", it.summary())).collect();
    hints.dedup_by(|later, earlier| later.0 == earlier.0);
    for untested in &review.untested {
        hints.push((Location { file: untested.file.clone(), line: untested.line }, "untested", untested.summary()));
    }
    hints
}

pub fn diagnostic(mark: &Mark, view: &View, files: &Files) -> Option<Diagnostic> {
    Wording::of(mark, view)?.place(&mark.at, view, files)
}

/// A diagnostic without its ranges.
struct Wording {
    code: &'static str,
    severity: DiagnosticSeverity,
    message: String,
    related: Vec<(Location, String)>,
}

impl Wording {
    fn new(code: &'static str, severity: DiagnosticSeverity, message: String) -> Wording {
        Wording { code, severity, message, related: Vec::new() }
    }

    fn of(mark: &Mark, view: &View) -> Option<Wording> {
        let annotations = view.annotations;
        let failures = annotations.failures_of(&[mark]);
        let tests = test_names(&failures)?;
        let verb = if failures.len() == 1 { "fails" } else { "fail" };
        let what_fails = format!("{tests} {verb}: {}{}", summary(failures[0]), remark(view, &failures));
        let mut wording;
        match mark.kind {
            MarkKind::Failure => {
                wording = Wording::new("test-failure", DiagnosticSeverity::ERROR, what_fails);
                let causes = annotations.causes_of(&failures);
                if let Some(cause) = causes.first() {
                    wording.message += &format!("\nLikely cause: {}", cause.location());
                }
                wording.related = causes.iter().map(|cause| (cause.location(), "Likely cause".to_owned())).collect();
            }
            MarkKind::Cause(index) => {
                wording = Wording::new("root-cause", DiagnosticSeverity::WARNING, format!("Likely why {what_fails}"));
                // A fix has a diagnostic of its own, and the evidence would name it again.
                if let Some(evidence) =
                    annotations.causes[index].evidence.first().filter(|_| !annotations.fixes(&failures))
                {
                    wording.message += &format!("\n{}", brief(&evidence.text, MESSAGE_WIDTH));
                }
                wording.related = links_to(&failures);
            }
            MarkKind::Fix => {
                let message =
                    format!("Verified {} for {tests}: {}", annotations.fix_kind.noun(), annotations.fix_title);
                wording = Wording::new("verified-fix", DiagnosticSeverity::INFORMATION, message);
                // A cause on the same line has these links already.
                if annotations.causes.iter().all(|cause| cause.location() != mark.at) {
                    wording.related = links_to(&failures);
                }
            }
        }
        Some(wording)
    }

    fn place(self, at: &Location, view: &View, files: &Files) -> Option<Diagnostic> {
        let links = self.related.into_iter().filter_map(|(at, message)| {
            let location = lsp::Location::new(files.uri(&at.file)?, files.range(&at, view.documents)?);
            Some(DiagnosticRelatedInformation { location, message })
        });
        let related: Vec<_> = links.take(MAX_RELATED).collect();
        Some(Diagnostic {
            range: files.range(at, view.documents)?,
            severity: Some(self.severity),
            code: Some(lsp::NumberOrString::String(self.code.to_owned())),
            source: Some("redgreen".to_owned()),
            message: self.message,
            related_information: if related.is_empty() { None } else { Some(related) },
            ..Diagnostic::default()
        })
    }
}

fn links_to(failures: &[&Failure]) -> Vec<(Location, String)> {
    failures.iter().map(|failure| (failure.location(), format!("{} fails here", failure.id.short()))).collect()
}

/// What ends the first line: that a fix is ready, what is under way, that none is confirmed, or nothing.
fn remark(view: &View, failures: &[&Failure]) -> String {
    let annotations = view.annotations;
    let update = view.update_for(failures.iter().map(|failure| &failure.id));
    if update.is_some() && annotations.fixes(failures) && annotations.fix_kind == FixKind::Revert {
        " (update the tests, or revert your change)".to_owned()
    } else if update.is_some() && !annotations.fixes(failures) {
        " (an update of the tests is ready)".to_owned()
    } else if annotations.fixes(failures) {
        format!(" (a verified {} is ready)", annotations.fix_kind.noun())
    } else if let Some(note) = &annotations.note {
        format!(" ({note})")
    } else if !annotations.has_experiments(failures) {
        String::new()
    } else if view.open_question().is_some() {
        " (no fix is confirmed; one question for you)".to_owned()
    } else {
        " (no fix is confirmed)".to_owned()
    }
}

/// "test_total", "test_total and 2 other tests".
pub fn test_names(failures: &[&Failure]) -> Option<String> {
    let (first, others) = failures.split_first()?;
    let name = brief(first.id.short(), NAME_WIDTH);
    // A name that is a sentence would run into the one around it.
    let name = if name.contains(' ') { format!("“{name}”") } else { name };
    Some(if others.is_empty() { name } else { format!("{name} and {}", count(others.len(), "other test")) })
}

/// What went wrong, on one line. Many runners start with the kind of comparison and give the values only below it.
fn summary(failure: &Failure) -> String {
    let line = brief(&failure.message, MESSAGE_WIDTH);
    let goes_on = failure.message.trim().contains('\n');
    let short = |value: &str| brief(&one_line(value), MESSAGE_WIDTH / 2);
    match (&failure.expected, &failure.actual) {
        (Some(expected), Some(actual)) if goes_on && !line.contains(actual) && short(expected) != short(actual) => {
            format!("expected {}, got {}", short(expected), short(actual))
        }
        _ => line,
    }
}

#[cfg(test)]
mod tests {
    use redgreen_core::TestId;

    use super::*;

    #[test]
    fn the_first_line_names_the_test_and_the_values() {
        for (name, message, [expected, actual], want) in [
            ("test_add", "assert -1 == 5\n + where -1 = add()", ["5", "-1"], "test_add: assert -1 == 5"),
            ("test_add", "the total is wrong", ["5", "-1"], "test_add: the total is wrong"),
            ("adds up", "Not equal:\n\n4 !== {}", ["{\n  a: 2\n}", "4"], "“adds up”: expected { a: 2 }, got 4"),
            ("trims", "Not equal:\n\nmore", ["'a b'", "'a  b'"], "trims: Not equal:"),
        ] {
            let failure = Failure {
                id: TestId::new(&format!("t.js::{name}")),
                file: RelPath::default(),
                line: 1,
                message: message.to_owned(),
                fingerprint: String::new(),
                kind: String::new(),
                expected: Some(expected.to_owned()),
                actual: Some(actual.to_owned()),
                frames: Vec::new(),
                group: None,
            };
            assert_eq!(format!("{}: {}", test_names(&[&failure]).unwrap(), summary(&failure)), want);
        }
    }
}
