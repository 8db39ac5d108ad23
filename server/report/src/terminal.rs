//! A result as a terminal shows it: the failures, their causes, the diff, the proof and the verdict.
//!
//! Invariant: text from a project never reaches the terminal with its control characters.

use console::{Style, style};
use redgreen_core::words::{brief, count, list};
use redgreen_core::{
    CheckResult, Failure, Hypothesis, HypothesisStatus, Investigator, NoteKind, Outcome, PatchKind, Report, Risk,
    Suspect,
};

use crate::wording::{leading_suspects, name_of, outcome_name};
use crate::{question, review};

const FAILURES_SHOWN: usize = 10;
const MESSAGE_LINES: usize = 6;
const CAUSES_SHOWN: usize = 8;
const NOTES_SHOWN: usize = 10;
const RUNNERS_UP: usize = 4;
const CHANGE_LINES: usize = 30;
const JUDGED_LINES: usize = 60;
const WIDTH: usize = 200;
/// With more failures than this, each gets one line of its message.
const FEW_FAILURES: usize = 3;
/// From this score on, a suspect is called the cause.
const CAUSE_SCORE: f64 = 0.7;

/// Colours follow the `console` crate's setting for standard output.
pub fn render(report: &Report) -> String {
    if report.diff.is_some() && !report.checks.is_empty() {
        return joined(&judged(report));
    }
    joined(&[
        runners(report),
        notes(report, NoteKind::Fact, "The report says"),
        notes(report, NoteKind::Assumption, "Assumed"),
        failures(&report.failures, FAILURES_SHOWN),
        causes(report),
        breaking_change(report),
        hypotheses(report),
        patch(report),
        expectation(report),
        proof(report),
        reach(report),
        crash_test(report),
        experiments(report),
        memory(report),
        runner_output(report),
        for_reporter(report),
        model(report),
        verdict(report),
        asking(report),
    ])
}

/// The verdict on a change comes first, and then what it rests on.
fn judged(report: &Report) -> Vec<Vec<String>> {
    let mut sections = vec![vec![outcome(report)], titled("It breaks", failures(&report.broken, usize::MAX))];
    sections.extend(review::sections(report).iter().map(findings));
    sections.extend([titled("The change", judged_diff(report)), proof(report), reach(report), crash_test(report)]);
    let mut closing = warnings(report);
    closing.extend(totals(report));
    sections.push(closing);
    sections
}

fn findings(section: &review::Section) -> Vec<String> {
    let mut lines = Vec::new();
    for item in &section.items {
        lines.push(format!("  {}  {}", style(plain(&item.place)).cyan(), plain(&item.text)));
        lines.extend(diff(&item.edit).into_iter().map(|line| format!("      {line}")));
    }
    lines.extend(section.more.iter().map(|more| format!("  {}", style(more).dim())));
    if section.items.iter().any(|item| !item.tests.is_empty()) {
        lines.push(style("  --json and --out have tests that keep the old result, or the new.").dim().to_string());
    }
    titled(section.title, lines)
}

fn judged_diff(report: &Report) -> Vec<String> {
    let mut lines = diff(report.diff.as_deref().unwrap_or_default());
    if lines.len() > JUDGED_LINES {
        let more = count(lines.split_off(JUDGED_LINES).len(), "more line");
        lines.push(style(format!("  and {more}; --json has them")).dim().to_string());
    }
    lines
}

pub(crate) fn joined(sections: &[Vec<String>]) -> String {
    let sections: Vec<String> =
        sections.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n") + "\n").collect();
    sections.join("\n")
}

/// `text` without escape sequences and control characters.
pub fn plain(text: &str) -> String {
    console::strip_ansi_codes(text)
        .chars()
        .map(|letter| if letter.is_control() && letter != '\t' { '\u{fffd}' } else { letter })
        .collect()
}

/// How the tests are run matters most when they could not be.
pub(crate) fn runners(report: &Report) -> Vec<String> {
    if !matches!(report.outcome, Outcome::Ready | Outcome::SetupFailure | Outcome::ToolFailure) {
        return Vec::new();
    }
    let field = |name: &str, value: &str| format!("{}  {}", style(format!("{name:<9}")).bold(), plain(value));
    let mut lines = Vec::new();
    if let Some(isolation) = &report.isolation {
        lines.push(field("sandbox", isolation));
    }
    for runner in &report.runners {
        lines.push(field(&runner.name, &format!("in {}: {}", runner.dir, runner.command)));
        lines.push(field("", &runner.reason));
    }
    lines
}

pub(crate) fn runner_output(report: &Report) -> Vec<String> {
    let Some(output) = &report.output else { return Vec::new() };
    output.lines().map(|line| format!("  {}", style(plain(line)).dim())).collect()
}

/// Puts a title above `lines`, unless there are none.
pub(crate) fn titled(title: &str, mut lines: Vec<String>) -> Vec<String> {
    if !lines.is_empty() {
        lines.insert(0, style(title).bold().to_string());
    }
    lines
}

/// What was read from a bug report, each with the line that it came from.
pub(crate) fn notes(report: &Report, kind: NoteKind, title: &str) -> Vec<String> {
    let Some(reproduction) = &report.reproduction else { return Vec::new() };
    let mut lines = Vec::new();
    for note in reproduction.notes.iter().filter(|note| note.kind == kind).take(NOTES_SHOWN) {
        let place = note.line.map(|line| format!("  line {line}")).unwrap_or_default();
        lines.push(format!("  {} {}{}", style("·").dim(), plain(&note.text), style(place).dim()));
    }
    titled(title, lines)
}

/// The comment stands at the margin, so that it can be copied.
fn for_reporter(report: &Report) -> Vec<String> {
    match report.reproduction.as_ref().and_then(|reproduction| reproduction.comment.as_deref()) {
        Some(comment) => titled("A comment for the reporter", comment.lines().map(plain).collect()),
        None => notes(report, NoteKind::Question, "Ask the reporter"),
    }
}

fn failures(failures: &[Failure], most: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for failure in failures.iter().take(most) {
        let place = if failure.file.is_root() { String::new() } else { failure.location().to_string() };
        lines.push(format!(
            "{} {}  {}",
            style("✗").red(),
            style(plain(&brief(failure.id.as_str(), WIDTH))).bold(),
            style(plain(&place)).dim()
        ));
        let room = if failures.len() <= FEW_FAILURES { MESSAGE_LINES } else { 1 };
        let message = failure.message.lines().filter(|line| !line.trim().is_empty()).take(room);
        lines.extend(message.map(|line| format!("    {}", plain(&line.chars().take(WIDTH).collect::<String>()))));
    }
    if failures.len() > most {
        lines.push(format!("  and {} more; --json lists them all", failures.len() - most));
    }
    lines
}

pub(crate) fn causes(report: &Report) -> Vec<String> {
    let (best, rest) = leading_suspects(report);
    let mut lines = Vec::new();
    for suspect in best.iter().take(CAUSES_SHOWN) {
        let tests: Vec<&Failure> =
            report.failures.iter().filter(|failure| failure.group == Some(suspect.group)).collect();
        let of = match (best.len(), &tests[..]) {
            (1, _) => String::new(),
            (_, [only]) => format!(" of {}", brief(only.id.short(), 60)),
            (_, several) => format!(" of {}", count(several.len(), "failure")),
        };
        let title = if suspect.score >= CAUSE_SCORE { "Cause" } else { "Suspect" };
        lines.push(format!("{}{}  {}", style(title).bold(), plain(&of), place(suspect)));
        lines.push(format!(
            "  {} {}",
            style(format!("{:>4} │", suspect.line)).dim(),
            style(plain(&suspect.code)).yellow()
        ));
        for evidence in &suspect.evidence {
            lines.push(format!("       {} {}", style("·").dim(), plain(&evidence.text)));
        }
    }
    if report.patch.is_none() && report.candidates.is_empty() && !rest.is_empty() {
        lines.push(style("Less likely").bold().to_string());
        for suspect in rest.iter().take(RUNNERS_UP) {
            lines.push(format!("  {}  {}", place(suspect), style(plain(&brief(&suspect.code, 70))).dim()));
        }
    }
    lines
}

fn place(suspect: &Suspect) -> String {
    let function = suspect.function.as_ref().map_or(String::new(), |name| format!(" in {name}"));
    format!("{}{}", style(plain(&suspect.location().to_string())).cyan(), plain(&function))
}

/// Beside a patch, which often is that change reversed, one sentence is enough.
pub(crate) fn breaking_change(report: &Report) -> Vec<String> {
    let Some(change) = &report.breaking_change else { return Vec::new() };
    let mut lines = vec![format!("{}  {}", style("History").bold(), plain(&change.summary))];
    if report.patch.is_none() {
        lines.extend(diff(&change.diff).into_iter().take(CHANGE_LINES));
    }
    lines
}

/// The suspects already say what the code's hypotheses do, so the ranking is shown only if another has stood.
pub(crate) fn hypotheses(report: &Report) -> Vec<String> {
    if !report.hypotheses.iter().any(adds_to_suspects) {
        return Vec::new();
    }
    let mut lines = Vec::new();
    for entry in &report.hypotheses {
        lines.push(hypothesis(entry));
        if let Some(why) = explanation(entry) {
            lines.push(format!("{:18}{}", "", style(plain(&brief(why, WIDTH))).dim()));
        }
    }
    titled("Hypotheses", lines)
}

fn adds_to_suspects(hypothesis: &Hypothesis) -> bool {
    match hypothesis.investigator {
        Investigator::Code => false,
        Investigator::Test => hypothesis.status != HypothesisStatus::Refuted,
        _ => true,
    }
}

/// What refuted a hypothesis, or the latest evidence for an open one.
fn explanation(hypothesis: &Hypothesis) -> Option<&str> {
    if let Some(refutation) = &hypothesis.refuted_by {
        return Some(refutation);
    }
    if hypothesis.status != HypothesisStatus::Open || !adds_to_suspects(hypothesis) {
        return None;
    }
    hypothesis.evidence.last().map(|evidence| evidence.text.as_str())
}

/// One line of the ranking.
pub fn hypothesis(hypothesis: &Hypothesis) -> String {
    let mark = match hypothesis.status {
        HypothesisStatus::Confirmed => style("✓").green(),
        HypothesisStatus::Open => style("?").yellow(),
        HypothesisStatus::Refuted => style("✗").red(),
    };
    let who = style(format!("{:<7}", hypothesis.investigator.as_str())).dim();
    format!("  {mark} {:.2} {who}  {}", hypothesis.confidence, plain(&brief(&hypothesis.title, WIDTH)))
}

pub(crate) fn reach(report: &Report) -> Vec<String> {
    let Some(impact) = &report.impact else { return Vec::new() };
    let colour = if impact.risk == Risk::High { Style::new().yellow() } else { Style::new() };
    vec![format!("{}  {}", style("Reach").bold(), colour.apply_to(plain(&impact.summary())))]
}

pub(crate) fn crash_test(report: &Report) -> Vec<String> {
    let Some(test) = report.neighbours.as_ref().and_then(|it| it.crash_test.as_ref()) else { return Vec::new() };
    let title = format!("{}  {}", style("A test for the new crash").bold(), style("--apply does not write it").dim());
    let mut lines = vec![title];
    lines.extend(diff(&test.diff));
    lines
}

pub(crate) fn experiments(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for experiment in question::experiments(report) {
        lines.push(format!("{}  {}", style(&experiment.label).bold(), plain(experiment.title)));
        lines.extend(diff(&experiment.diff).into_iter().take(CHANGE_LINES));
        if experiment.diff.lines().count() > CHANGE_LINES {
            lines.push(style("  It goes on; --json has all of it.").dim().to_string());
        }
        lines.push(format!("  {} {}", style("?").yellow(), plain(experiment.doubt)));
        if let Some(gives) = &experiment.gives {
            lines.push(format!("  {} {}", style("·").dim(), plain(gives)));
        }
        lines.push(String::new());
    }
    if !lines.is_empty() {
        lines.push(style(question::NO_FIX.replace('`', "")).dim().to_string());
    }
    lines
}

fn asking(report: &Report) -> Vec<String> {
    let Some(asking) = question::asking(report) else { return Vec::new() };
    vec![
        style(plain(&asking.question)).bold().to_string(),
        asking.instruction.to_owned(),
        format!("  {}", style(plain(&asking.command)).cyan()),
    ]
}

/// Asks the report's question, below a line for each experiment. It ends where the answer is typed.
pub fn prompt(report: &Report) -> String {
    let mut lines = Vec::new();
    for experiment in question::experiments(report) {
        lines.push(format!("{}  {}", style(&experiment.label).bold(), plain(experiment.title)));
        lines.push(format!("  {} {}", style("?").yellow(), plain(experiment.doubt)));
    }
    if let Some(question) = &report.question {
        let place = format!("{}:{}", question.file, question.line);
        lines.push(format!("\n{}  {}", style(plain(&question.sentence())).bold(), style(plain(&place)).dim()));
    }
    lines.push("Type a value or an error's type, or press Enter to skip: ".to_owned());
    lines.join("\n")
}

pub(crate) fn expectation(report: &Report) -> Vec<String> {
    let Some(other) = &report.expectation else { return Vec::new() };
    if report.kind == Some(PatchKind::TestUpdate) {
        return Vec::new();
    }
    let mut lines = vec![format!("{}{}", style("If you meant the change: ").bold(), style(plain(&other.title)).bold())];
    lines.extend(diff(&other.diff).into_iter().filter(|line| !line.contains("diff --git ")).take(CHANGE_LINES));
    lines
}

fn memory(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for fix in &report.memory {
        let state = style(format!("{:<8}", name_of(&fix.state))).bold();
        lines.push(format!("{state}  {}  {}", plain(&fix.title), style(plain(&list(&fix.tests))).dim()));
    }
    lines
}

pub(crate) fn patch(report: &Report) -> Vec<String> {
    let Some(patch) = &report.patch else { return Vec::new() };
    let mut lines = Vec::new();
    if let Some(title) = &report.title {
        lines.push(style(plain(title)).bold().to_string());
    }
    lines.extend(diff(&patch.to_readable_diff()));
    lines.extend(revert(report));
    lines
}

/// Says that the patch is a revert, and what it would lose.
pub fn revert(report: &Report) -> Option<String> {
    let loss = report.loss()?;
    let line = if report.applied { "This was a revert.".to_owned() } else { format!("This is a revert: {loss}.") };
    Some(style(plain(&line)).yellow().to_string())
}

pub fn diff(diff: &str) -> Vec<String> {
    let paint = |line: &str| {
        let colour = match line.as_bytes() {
            [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] => Style::new().bold(),
            [b'+', ..] => Style::new().green(),
            [b'-', ..] => Style::new().red(),
            [b'@', ..] => Style::new().cyan(),
            _ => Style::new(),
        };
        colour.apply_to(plain(line)).to_string()
    };
    diff.lines().map(paint).collect()
}

pub(crate) fn proof(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for check in &report.checks {
        let mark = match check.result {
            CheckResult::Satisfied => style("✓").green(),
            CheckResult::Abstain => style("?").yellow(),
            CheckResult::Violation => style("✗").red(),
        };
        lines.push(format!("  {mark} {:<18} {}", check.name.as_str(), style(plain(&check.detail)).dim()));
    }
    titled("Proof", lines)
}

/// What was asked of a model and what came of it, or the prompt that it would get.
fn model(report: &Report) -> Vec<String> {
    let Some(used) = &report.model else { return Vec::new() };
    if let Some(prompt) = &used.prompt {
        return prompt.to_string().lines().map(plain).collect();
    }
    let about = if used.estimated { "about " } else { "" };
    let author = if used.wrote_patch { " · wrote the patch" } else { "" };
    let attempts = count(used.attempts.len(), "attempt");
    let cost = format!("{attempts} · {about}{} tokens in, {} out{author}", used.input_tokens, used.output_tokens);
    let mut lines = vec![format!("{}  {}  {}", style("Model").bold(), plain(&used.name), style(cost).dim())];
    for result in used.attempts.iter().flat_map(|attempt| &attempt.results).take(NOTES_SHOWN) {
        lines.push(format!("  {} {}", style("·").dim(), plain(&brief(result, WIDTH))));
    }
    lines
}

fn verdict(report: &Report) -> Vec<String> {
    let mut lines = warnings(report);
    lines.push(outcome(report));
    lines.extend(totals(report));
    lines
}

pub(crate) fn warnings(report: &Report) -> Vec<String> {
    report.warnings.iter().map(|warning| format!("{} {}", style("note:").yellow(), plain(warning))).collect()
}

fn outcome(report: &Report) -> String {
    let name = outcome_name(report.outcome).replace('_', " ");
    let colour = match (report.outcome, report.outcome.exit_code()) {
        (_, 0) => Style::new().green(),
        (Outcome::Partial | Outcome::Unconfirmed | Outcome::TestOnly, _) => Style::new().yellow(),
        (Outcome::Flaky | Outcome::Inconclusive | Outcome::NeedsInfo | Outcome::Cancelled, _) => Style::new().yellow(),
        (Outcome::Changed | Outcome::Untested, _) => Style::new().yellow(),
        _ => Style::new().red(),
    };
    let reason: Vec<String> = report.reason.lines().map(plain).collect();
    format!("{} {}", colour.bold().apply_to(name + ":"), reason.join("\n"))
}

fn totals(report: &Report) -> Option<String> {
    let tests = report.tests;
    let stats = report.stats;
    let isolation = report.isolation.as_ref().filter(|_| tests.passed + tests.failed > 0)?;
    let before = if report.checks.is_empty() { "" } else { " before the patch" };
    // The verdict on a change may have scrolled out of sight.
    let mut facts = Vec::from_iter(report.diff.as_ref().map(|_| outcome_name(report.outcome)));
    facts.push(format!("{} passed, {} failed, {} skipped{before}", tests.passed, tests.failed, tests.skipped));
    if stats.trials > 0 {
        facts.push(count(stats.trials as usize, "trial"));
    }
    facts.extend([format!("{:.1} s", stats.seconds), format!("isolation: {isolation}")]);
    Some(style(facts.join(" · ")).dim().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_projects_text_cannot_drive_the_terminal() {
        let shown = render(&Report::new(Outcome::NoFix, "a\x1b[2Jb\x07c\rd"));
        assert_eq!(console::strip_ansi_codes(&shown), "no fix: ab\u{fffd}c\u{fffd}d\n");
        assert!(!shown.contains("[2J"));
    }
}
