//! What every shared view says alike: the headline, the facts of the run, and what was not checked.
//!
//! These are plain sentences with code between backticks. Each view escapes them in its own way.

use std::collections::BTreeSet;

use jiff::Timestamp;
use redgreen_core::words::{count, list};
use redgreen_core::{CheckResult, ModelUse, Outcome, PatchKind, Report, ScopeKind, Suspect};

/// As in the JSON.
pub fn outcome_name(outcome: Outcome) -> String {
    name_of(&outcome)
}

/// The name that a variant has in the JSON.
pub(crate) fn name_of(variant: &impl serde::Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}

pub(crate) fn headline(report: &Report) -> String {
    let is_revert = report.kind == Some(PatchKind::Revert);
    let headline = match (report.outcome, &report.title) {
        (Outcome::Verified, _) if is_revert => "Revert verified",
        (Outcome::Partial, _) if is_revert => "Revert verified, and some tests stay red",
        (Outcome::Verified, _) if report.diff.is_some() => "Change verified",
        (Outcome::Verified, _) => "Fix verified",
        (Outcome::Preserved, _) => "No change in behaviour found",
        (Outcome::Changed, _) => "Behaviour changed",
        (Outcome::Untested, _) => "Changed lines are untested",
        (Outcome::Partial, Some(_)) => "Fix verified, and some tests stay red",
        // A run that an earlier release has stored is `partial`, with no title.
        (Outcome::TestOnly, _) | (Outcome::Partial, None) => "Bug reproduced, and no fix found",
        (Outcome::Unconfirmed, _) => "No fix confirmed",
        (Outcome::Passing, _) => "Tests pass",
        (Outcome::Failing, _) => "Tests fail",
        (Outcome::Explained, _) => "Likely cause found",
        (Outcome::Unexplained, _) => "No cause found",
        (Outcome::NoFix, _) => "No fix found",
        (Outcome::Rejected, _) => "Patch rejected",
        (Outcome::Reproduced, _) => "Bug reproduced",
        (Outcome::Analyzed, _) => "Test drafted, and not run",
        (Outcome::NeedsInfo, _) => "The report needs more detail",
        (other, _) => {
            let name = outcome_name(other).replace('_', " ");
            return name[..1].to_uppercase() + &name[1..];
        }
    };
    headline.to_owned()
}

/// What has become of the patch, or what the reader can do now.
pub(crate) fn next_step(report: &Report) -> Option<&'static str> {
    match report.outcome {
        _ if report.applied => Some("The patch was applied; `redgreen undo` takes it back."),
        Outcome::NoFix | Outcome::Unconfirmed | Outcome::TestOnly if report.expectation.is_some() => {
            Some("If the code is right, `redgreen fix --update-tests --apply` updates the tests.")
        }
        Outcome::NoFix | Outcome::Unconfirmed | Outcome::TestOnly
            if report.model.is_none() && !report.suspects.is_empty() =>
        {
            Some("A model can go further: `redgreen setup` finds one, and `redgreen fix` then asks it.")
        }
        Outcome::NoFix if !report.suspects.is_empty() => {
            Some("Start at the first suspect; `redgreen verify` judges a patch of your own.")
        }
        _ => None,
    }
}

/// The best suspect of each group of failures, and the others.
pub(crate) fn leading_suspects(report: &Report) -> (Vec<&Suspect>, Vec<&Suspect>) {
    let mut groups = BTreeSet::new();
    report.suspects.iter().partition(|suspect| groups.insert(suspect.group))
}

pub(crate) fn not_checked(report: &Report) -> Vec<String> {
    let mut gaps = Vec::new();
    if report.isolation.is_none() {
        if report.outcome == Outcome::Analyzed {
            gaps.push("The drafted test: nothing was run.".to_owned());
        }
        return gaps;
    }
    if !report.targets.is_empty() {
        gaps.push("Inputs that no test has. Verified means shown by these tests, so read the patch.".to_owned());
        if let Some(loss) = report.loss() {
            gaps.push(format!("Whether you meant the change that this reverts: {loss}."));
        }
        let still_red: Vec<_> =
            report.failures.iter().filter(|failure| !report.targets.contains(&failure.id)).collect();
        if !still_red.is_empty() {
            let names = list(still_red.iter().map(|failure| format!("`{}`", failure.id.short())));
            gaps.push(format!("A fix for {names}, which also failed before."));
        }
    } else if matches!(report.outcome, Outcome::Preserved | Outcome::Changed | Outcome::Untested) {
        gaps.push("Inputs unlike those of the tests, the words of errors, and what is printed or written.".to_owned());
    } else if !report.candidates.is_empty() {
        gaps.push("That any experiment is right: a wrong change can turn these tests green too.".to_owned());
    } else if !report.suspects.is_empty() {
        gaps.push("That a suspect line is the cause: no change to one has passed the proof.".to_owned());
    }
    if !report.not_compared.is_empty() {
        gaps.push(format!("The old and the new {} side by side.", list(&report.not_compared)));
    }
    let abstaining = report.checks.iter().filter(|check| check.result == CheckResult::Abstain);
    gaps.extend(abstaining.map(|check| format!("`{}`: {}", check.name.as_str(), check.detail)));
    if report.scope.kind != ScopeKind::Full {
        gaps.push(match report.scope.not_run {
            0 => "The whole suite: only a part of it was run.".to_owned(),
            tests => format!("{} that did not run.", count(tests, "test")),
        });
    }
    if report.tests.skipped > 0 {
        gaps.push(format!("{}.", count(report.tests.skipped, "skipped test")));
    }
    if report.reproduction.as_ref().is_some_and(|reproduction| reproduction.weak) {
        gaps.push("The right result: the report names none, so the test only shows the error.".to_owned());
    }
    if report.tests.passed + report.tests.failed > 0 || !report.checks.is_empty() {
        let services =
            if report.isolation.as_deref() == Some("none") { "" } else { ", and whatever needs the network" };
        gaps.push(format!("Other versions and platforms{services}."));
    }
    gaps
}

/// Labelled facts that let a reader repeat the run.
pub(crate) fn facts(report: &Report) -> Vec<(&'static str, String)> {
    let origin = &report.origin;
    let mut facts = Vec::new();
    if !origin.project.is_empty() {
        let commit = origin.commit.as_ref().map(|commit| format!(", with HEAD at `{commit:.12}`"));
        facts.push(("Project", format!("`{}`{}", origin.project, commit.unwrap_or_default())));
    }
    if let Some(issue) = &origin.issue {
        facts.push(("Issue", format!("`{issue}`")));
    }
    if let Some(command) = &origin.command {
        facts.push(("Command", format!("`{command}`")));
    }
    for runner in &report.runners {
        let dir = if runner.dir.is_root() { String::new() } else { format!(" in `{}`", runner.dir) };
        facts.push(("Tests", format!("`{}`{dir}", runner.command)));
    }
    if !origin.versions.is_empty() {
        let versions: Vec<String> = origin.versions.iter().map(|(name, version)| format!("{name} {version}")).collect();
        facts.push(("Versions", format!("{}, on {}", versions.join(", "), origin.platform)));
    }
    match report.isolation.as_deref() {
        Some("none") => facts.push(("Isolation", "none: the tests ran unconfined, in a copy".to_owned())),
        Some(name) => facts.push(("Isolation", format!("{name}, on a copy of the project"))),
        None => {}
    }
    if let Some(model) = &report.model
        && !model.attempts.is_empty()
    {
        facts.push(("Model", model_fact(model)));
    }
    if let Some(snapshot) = &report.snapshot {
        facts.push(("Snapshot", format!("`{snapshot}`")));
    }
    if origin.started > 0 {
        facts.push(("Time", format!("{}, for {:.1} s", utc(origin.started), report.stats.seconds)));
    }
    facts
}

fn model_fact(model: &ModelUse) -> String {
    let about = if model.estimated { "about " } else { "" };
    let part = if model.wrote_patch { "the patch, or a part of it" } else { "no patch that is offered" };
    let tokens = format!("{about}{} tokens in and {} out", model.input_tokens, model.output_tokens);
    format!("`{}`, {}, {tokens}; it wrote {part}", model.name, count(model.attempts.len(), "prompt"))
}

/// Seconds since 1970 as "2026-03-01 09:05 UTC".
pub fn utc(seconds: u64) -> String {
    match i64::try_from(seconds).map(Timestamp::from_second) {
        Ok(Ok(time)) => time.strftime("%Y-%m-%d %H:%M UTC").to_string(),
        _ => "an unknown time".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_dates_in_utc() {
        for (seconds, want) in [
            (0, "1970-01-01 00:00 UTC"),
            (951_868_799, "2000-02-29 23:59 UTC"),
            (1_798_761_540, "2026-12-31 23:59 UTC"),
            (4_107_542_400, "2100-03-01 00:00 UTC"),
        ] {
            assert_eq!(utc(seconds), want);
        }
    }
}
