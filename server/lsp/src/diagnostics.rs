//! Words each mark as a diagnostic, and publishes the files whose diagnostics have changed.
//!
//! Invariant: the first line of a message stands alone, as some editors show no more.

use std::collections::BTreeMap;

use redgreen_core::words::{brief, count, one_line};
use redgreen_core::{Failure, Location, RelPath};
use tower_lsp_server::ls_types::notification::PublishDiagnostics;
use tower_lsp_server::ls_types::{self as lsp, Diagnostic, DiagnosticSeverity, PublishDiagnosticsParams, Uri};

use crate::editor::Editor;
use crate::files::Files;
use crate::position;
use crate::view::{Kind, Mark, View};

const MESSAGE_WIDTH: usize = 160;
const MAX_RELATED: usize = 5;

/// What the editor has been sent. The URI is kept because a file's spelling can change when it is opened.
#[derive(Default)]
pub struct Published(BTreeMap<RelPath, (Uri, Vec<Diagnostic>)>);

impl Published {
    pub fn update(&mut self, view: &View, files: &Files, editor: &Editor) {
        let mut now: BTreeMap<RelPath, (Uri, Vec<Diagnostic>)> = BTreeMap::new();
        for mark in &view.marks {
            if let Some(uri) = files.uri(&mark.at.file) {
                now.entry(mark.at.file.clone()).or_insert((uri, Vec::new())).1.extend(diagnostic(mark, view, files));
            }
        }
        for (at, message) in &view.alarms {
            if let Some(uri) = files.uri(&at.file) {
                now.entry(at.file.clone()).or_insert((uri, Vec::new())).1.extend(alarm(at, message, files));
            }
        }
        // No version is sent: an editor drops diagnostics of an older one, and these are not sent again.
        let publish = |uri: &Uri, diagnostics: &[Diagnostic]| {
            editor.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri.clone(), diagnostics.to_vec(), None));
        };
        for (_, (uri, _)) in self.0.iter().filter(|(file, (uri, _))| now.get(file).is_none_or(|(new, _)| new != uri)) {
            publish(uri, &[]);
        }
        for (_, (uri, diagnostics)) in now.iter().filter(|(file, new)| self.0.get(file) != Some(new)) {
            publish(uri, diagnostics);
        }
        self.0 = now;
    }

    /// Editors move or drop the diagnostics of a document when it is opened, edited or closed.
    pub fn send_again(&mut self, file: &RelPath) {
        if let Some((_, diagnostics)) = self.0.get_mut(file) {
            diagnostics.clear();
        }
    }
}

fn alarm(at: &Location, message: &str, files: &Files) -> Option<Diagnostic> {
    Some(Diagnostic {
        range: range(at, files)?,
        severity: Some(DiagnosticSeverity::ERROR),
        code: Some(lsp::NumberOrString::String("tests-not-run".to_owned())),
        source: Some("redgreen".to_owned()),
        message: message.to_owned(),
        ..Diagnostic::default()
    })
}

pub fn diagnostic(mark: &Mark, view: &View, files: &Files) -> Option<Diagnostic> {
    let failures = view.failures_of(&[mark]);
    let (tests, said) = (tests(&failures)?, patch_id(failures[0]));
    let verb = if failures.len() == 1 { "fails" } else { "fail" };
    let failing = || failures.iter().map(|failure| (failure.location(), format!("{} fails here", failure.id.short())));
    let (code, severity, mut message, detail, related): (_, _, _, _, Vec<_>) = match mark.kind {
        Kind::Failure => {
            let causes = view.causes_of(&failures);
            let detail = causes.first().map(|cause| format!("Likely cause: {}", cause.location()));
            let related = causes.iter().map(|cause| (cause.location(), "Likely cause".to_owned())).collect();
            ("test-failure", DiagnosticSeverity::ERROR, format!("{tests} {verb}: {said}"), detail, related)
        }
        Kind::Cause(index) => {
            let detail = view.causes[index].evidence.first().map(|evidence| brief(&evidence.text, MESSAGE_WIDTH));
            let message = format!("Likely why {tests} {verb}: {said}");
            ("root-cause", DiagnosticSeverity::WARNING, message, detail, failing().collect())
        }
        Kind::Fix => {
            let message = format!("Verified {} for {tests}: {}", view.fix_noun, view.fix_title);
            // A cause on the same line has these links already.
            let is_cause = view.causes.iter().any(|cause| cause.location() == mark.at);
            ("verified-fix", DiagnosticSeverity::INFORMATION, message, None, failing().filter(|_| !is_cause).collect())
        }
    };
    let ready = view.fixes(&failures).then(|| format!("a verified {} is ready", view.fix_noun));
    message.extend(
        ready.or_else(|| view.state.clone()).filter(|_| mark.kind != Kind::Fix).map(|state| format!(" ({state})")),
    );
    message.extend(detail.map(|detail| format!("\n{detail}")));
    let link = |(at, message): (Location, String)| {
        let location = lsp::Location::new(files.uri(&at.file)?, range(&at, files)?);
        Some(lsp::DiagnosticRelatedInformation { location, message })
    };
    let related: Vec<_> = related.into_iter().filter_map(link).take(MAX_RELATED).collect();
    Some(Diagnostic {
        range: range(&mark.at, files)?,
        severity: Some(severity),
        code: Some(lsp::NumberOrString::String(code.to_owned())),
        source: Some("redgreen".to_owned()),
        message,
        related_information: (!related.is_empty()).then_some(related),
        ..Diagnostic::default()
    })
}

pub fn range(at: &Location, files: &Files) -> Option<lsp::Range> {
    Some(position::line_extent(files.text(&at.file)?, at.line, files.columns))
}

/// "test_total", "test_total and 2 other tests".
pub fn tests(failures: &[&Failure]) -> Option<String> {
    let (first, others) = failures.split_first()?;
    let name = brief(first.id.short(), 80);
    // A name that is a sentence would run into the one around it.
    let name = if name.contains(' ') { format!("“{name}”") } else { name };
    Some(if others.is_empty() { name } else { format!("{name} and {}", count(others.len(), "other test")) })
}

/// What went wrong, on one line. Many runners start with the kind of comparison and give the values only below it.
fn patch_id(failure: &Failure) -> String {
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
            assert_eq!(format!("{}: {}", tests(&[&failure]).unwrap(), patch_id(&failure)), want);
        }
    }
}
