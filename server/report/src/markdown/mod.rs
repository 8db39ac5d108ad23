//! Results as Markdown, for hovers and reports.
//!
//! Invariant: text from tests, code and file names stays text. It goes through [`text`], [`code`] or [`fence`], and so
//! can open no link, image or tag. There are no tables, which terminal editors show as raw pipes.

mod escape;

use redgreen_core::words::{brief, count, list, one_line};
use redgreen_core::{Check, CheckResult, EvidenceKind, Failure, Patch, Scope, ScopeKind, Suspect};

pub use self::escape::{code, fence, text, unlinked};

/// How much of a message or a value is shown.
const MAX_LINES: usize = 20;
const MAX_WIDTH: usize = 300;
/// What fits on the first screen of a hover.
const CHAIN_WIDTH: usize = 80;
const CHANGED_LINES: usize = 6;

/// The first `shown` failures in full, and the names of the others.
pub fn failures(failures: &[&Failure], shown: usize) -> String {
    let (full, others) = failures.split_at(shown.min(failures.len()));
    let mut parts: Vec<String> = full.iter().copied().map(failure).collect();
    if !others.is_empty() {
        parts.push(format!("Also failing: {}.", list(others.iter().map(|other| code(&brief(other.id.short(), 80))))));
    }
    parts.join("\n\n")
}

pub fn failure(failure: &Failure) -> String {
    let at = code(&failure.location().to_string());
    let mut parts = vec![format!("**Failure:** {} at {at}", code(&brief(failure.id.short(), MAX_WIDTH)))];
    parts.push(fence("text", &clipped(&failure.message)));
    let mut facts = Vec::new();
    for (name, value) in [("Expected", &failure.expected), ("Actual", &failure.actual)] {
        match value.as_deref().map(clipped) {
            Some(value) if value.contains('\n') => parts.push(format!("{name}:\n\n{}", fence("text", &value))),
            Some(value) => facts.push(format!("{name}: {}", code(&value))),
            None => {}
        }
    }
    if let Some(frame) = failure.frames.last()
        && frame.file != failure.file
    {
        facts.push(format!("Raised at {}", code(&frame.location().to_string())));
    }
    if !facts.is_empty() {
        parts.push(bullets(facts));
    }
    parts.join("\n\n")
}

/// A suspect line with its evidence.
pub fn cause(suspect: &Suspect) -> String {
    let function = suspect.function.as_ref().map(|name| format!(" in {}", code(name))).unwrap_or_default();
    let head = format!("**Likely cause:** {}{function}", code(&suspect.location().to_string()));
    // Renderers know languages by their extensions too.
    let language = suspect.file.extension().filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric()));
    let line = fence(language.unwrap_or("text"), &brief(&suspect.code, MAX_WIDTH));
    let evidence = bullets(suspect.evidence.iter().map(|evidence| match evidence.kind {
        EvidenceKind::Values => code(&evidence.text),
        _ => text(&evidence.text),
    }));
    format!("{head}\n\n{line}\n\n{evidence}").trim_end().to_owned()
}

/// What was expected, what came, and where that was made from which values.
pub fn chain(failure: &Failure, suspect: &Suspect, values: Option<&str>) -> String {
    let short = |value: &str| code(&brief(&one_line(value), CHAIN_WIDTH));
    let (start, verb) = match (&failure.expected, &failure.actual) {
        (Some(expected), Some(actual)) => (format!("Expected {}, got {}. ", short(expected), short(actual)), "made"),
        _ => (String::new(), "reached"),
    };
    let function = suspect.function.as_ref().map(|name| format!(" in {}", code(name))).unwrap_or_default();
    let from = values.map(|values| format!(", {verb} from {}", code(values))).unwrap_or_default();
    format!(
        "{start}**Likely cause:** {}{function}: {}{from}",
        code(&suspect.location().to_string()),
        short(&suspect.code)
    )
}

/// The first lines that a patch removes and adds, without those around them.
pub fn changed_lines(patch: &Patch) -> String {
    let mut lines = Vec::new();
    for (_, change) in patch.files() {
        let text = change.text_before();
        for edit in change.edits() {
            lines.extend(text.as_str()[edit.range].lines().map(|line| format!("-{line}")));
            lines.extend(edit.text.lines().map(|line| format!("+{line}")));
        }
    }
    if lines.len() > CHANGED_LINES {
        let more = lines.split_off(CHANGED_LINES).len();
        lines.push(format!(" … {}", count(more, "more line")));
    }
    fence("diff", &clipped(&lines.join("\n")))
}

pub fn diff(patch: &Patch) -> String {
    fence("diff", &patch.to_readable_diff())
}

pub fn proof(checks: &[Check]) -> String {
    bullets(checks.iter().map(|check| {
        let result = match check.result {
            CheckResult::Satisfied => "✓",
            CheckResult::Abstain => "**not shown:**",
            CheckResult::Violation => "**violated:**",
        };
        format!("{result} {}: {}", check.name.as_str(), text(&check.detail))
    }))
}

/// A fix's title as plain text, with the scope of its proof if that is short of the whole suite.
pub fn scoped_title(title: &str, scope: Scope) -> String {
    if scope.kind == ScopeKind::Full {
        title.to_owned()
    } else if scope.not_run == 0 {
        format!("{title} (not all tests were run)")
    } else {
        format!("{title} ({} not run)", count(scope.not_run, "test"))
    }
}

pub(crate) fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

fn clipped(text: &str) -> String {
    let cut = |line: &str| match line.char_indices().nth(MAX_WIDTH) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    };
    let mut lines: Vec<String> = text.lines().take(MAX_LINES).map(cut).collect();
    let more = text.lines().count() - lines.len();
    if more > 0 {
        lines.push(format!("… {}", count(more, "more line")));
    }
    lines.join("\n")
}
