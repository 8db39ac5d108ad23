//! What every shared view says alike: the headline, the facts of the run, and what was not checked.
//!
//! These are plain sentences with code between backticks. Each view escapes them in its own way.

use std::collections::BTreeSet;

use redgreen_core::words::{count, list};
use redgreen_core::{CheckResult, Outcome, PatchKind, Report, ScopeKind, Suspect};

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
    match (report.outcome, &report.title) {
        (Outcome::Verified, _) if is_revert => "Revert verified",
        (Outcome::Partial, _) if is_revert => "Revert verified, and some tests stay red",
        (Outcome::Verified, _) => "Fix verified",
        (Outcome::Partial, Some(_)) => "Fix verified, and some tests stay red",
        (Outcome::Partial, None) => "Bug reproduced, and no fix found",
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
    }
    .to_owned()
}

/// The best suspect of each group of failures, and the others.
pub(crate) fn leading_suspects(report: &Report) -> (Vec<&Suspect>, Vec<&Suspect>) {
    let mut groups = BTreeSet::new();
    report.suspects.iter().partition(|suspect| groups.insert(suspect.group))
}

pub(crate) fn not_checked(report: &Report) -> Vec<String> {
    let mut gaps = Vec::new();
    if report.isolation.is_none() {
        return (report.outcome == Outcome::Analyzed)
            .then(|| "The drafted test: nothing was run.".to_owned())
            .into_iter()
            .collect();
    }
    if !report.targets.is_empty() {
        gaps.push("Inputs that no test has. Verified means shown by these tests, so read the patch.".to_owned());
        gaps.extend(report.loss().map(|loss| format!("Whether you meant the change that this reverts: {loss}.")));
        let is_target = |id| report.targets.iter().any(|target| target == id);
        let red: Vec<_> = report.failures.iter().filter(|failure| !is_target(&failure.id)).collect();
        let names = list(red.iter().map(|failure| format!("`{}`", failure.id.short())));
        gaps.extend((!red.is_empty()).then(|| format!("A fix for {names}, which also failed before.")));
    } else if !report.suspects.is_empty() {
        gaps.push("That a suspect line is the cause: no change to one has passed the proof.".to_owned());
    }
    let abstaining = report.checks.iter().filter(|check| check.result == CheckResult::Abstain);
    gaps.extend(abstaining.map(|check| format!("`{}`: {}", check.name.as_str(), check.detail)));
    if report.scope.kind != ScopeKind::Full {
        gaps.push(match report.scope.not_run {
            0 => "The whole suite: only a part of it was run.".to_owned(),
            tests => format!("{} that did not run.", count(tests, "test")),
        });
    }
    gaps.extend((report.tests.skipped > 0).then(|| format!("{}.", count(report.tests.skipped, "skipped test"))));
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
    facts.extend(origin.issue.iter().map(|issue| ("Issue", format!("`{issue}`"))));
    facts.extend(origin.command.iter().map(|command| ("Command", format!("`{command}`"))));
    for runner in &report.runners {
        let dir = if runner.dir.is_root() { String::new() } else { format!(" in `{}`", runner.dir) };
        facts.push(("Tests", format!("`{}`{dir}", runner.command)));
    }
    if !origin.versions.is_empty() {
        let versions: Vec<String> = origin.versions.iter().map(|(name, version)| format!("{name} {version}")).collect();
        facts.push(("Versions", format!("{}, on {}", versions.join(", "), origin.platform)));
    }
    facts.extend(report.isolation.iter().map(|name| match name.as_str() {
        "none" => ("Isolation", "none: the tests ran unconfined, in a copy".to_owned()),
        name => ("Isolation", format!("{name}, on a copy of the project")),
    }));
    facts.extend(report.model.iter().filter(|model| !model.attempts.is_empty()).map(|model| {
        let (about, part) = (
            if model.estimated { "about " } else { "" },
            if model.wrote_patch { "the patch, or a part of it" } else { "no patch that is offered" },
        );
        let tokens = format!("{about}{} tokens in and {} out", model.input_tokens, model.output_tokens);
        ("Model", format!("`{}`, {}, {tokens}; it wrote {part}", model.name, count(model.attempts.len(), "prompt")))
    }));
    facts.extend(report.snapshot.iter().map(|snapshot| ("Snapshot", format!("`{snapshot}`"))));
    if origin.started > 0 {
        facts.push(("Time", format!("{}, for {:.1} s", utc(origin.started), report.stats.seconds)));
    }
    facts
}

/// Seconds since 1970 as "2026-03-01 09:05 UTC".
pub fn utc(seconds: u64) -> String {
    let is_leap = |year: u64| year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    let lengths = |year| [31, 28 + u64::from(is_leap(year)), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let months = (1970..=9999).flat_map(|year| (1..).zip(lengths(year)).map(move |(month, days)| (year, month, days)));
    let mut day = seconds / 86_400;
    for (year, month, days) in months {
        if day < days {
            return format!("{year}-{month:02}-{:02} {:02}:{:02} UTC", day + 1, seconds / 3600 % 24, seconds / 60 % 60);
        }
        day -= days;
    }
    "an unknown time".to_owned()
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
