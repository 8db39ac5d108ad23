//! The comment that a maintainer can post under a report.

use redgreen_core::{NoteKind, Outcome, Report};

/// `None` if there is nothing to tell or to ask the reporter.
pub(crate) fn comment_for_reporter(result: &Report) -> Option<String> {
    let reproduction = result.reproduction.as_ref()?;
    if let Some(commit) = &reproduction.fixed_by {
        return Some(format!("Thanks for the report. This is already fixed, by commit {}.", commit.short()));
    }
    let questions = reproduction.notes.iter().filter(|note| note.kind == NoteKind::Question);
    let questions: Vec<String> = questions.map(|note| format!("- {}", note.text)).collect();
    let state = match result.outcome {
        _ if questions.is_empty() => return None,
        Outcome::NeedsInfo | Outcome::Stale => "We could not turn it into a failing test yet.".to_owned(),
        Outcome::NotReproduced | Outcome::Flaky => result.reason.clone(),
        _ if reproduction.weak && result.patch.is_some() => "We can reproduce it.".to_owned(),
        _ => return None,
    };
    Some(format!("Thanks for the report. {state}\n\n{}", questions.join("\n")))
}
