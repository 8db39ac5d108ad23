//! A whole result as Markdown: from the report or the failure, through the cause and the fix, to the proof.
//!
//! Invariant: it fits the body of a pull request, and is shortened only by whole blocks, so that no fence stays open.

use redgreen_core::words::{brief, count};
use redgreen_core::{Failure, NoteKind, Report};

use crate::markdown::{self, bullets, code, fence, text};
use crate::record::Record;
use crate::wording::{facts, headline, leading_suspects, name_of, not_checked};
use crate::{question, review};

/// GitHub takes 65,536 characters, and a pull request adds a few lines.
const MAX_BYTES: usize = 60_000;
const MAX_DIFF_BYTES: usize = 30_000;
const MAX_SENTENCE: usize = 1000;
const FAILURES: usize = 8;
const ITEMS: usize = 20;
const RUNNERS_UP: usize = 5;
const CODE_WIDTH: usize = 120;
const LEFT_OUT: &str = "_Left out for its size; report.json has it._";

impl Record {
    /// Fits the body of a pull request.
    pub fn markdown(&self) -> String {
        render(self)
    }
}

fn render(record: &Record) -> String {
    let report = record.report();
    let mut blocks = vec![format!("## redgreen: {}", headline(report)), sentence(&report.reason)];
    blocks.extend(report.warnings.iter().take(ITEMS).map(|warning| format!("> **Note:** {}", sentence(warning))));
    if !report.broken.is_empty() {
        blocks.push("### Broken tests".to_owned());
        blocks.extend(broken(report));
    }
    blocks.extend(review::sections(report).iter().flat_map(findings));
    let patch = if report.title.is_some() { "Fix" } else { "New test" };
    for (title, mut section) in [
        ("Bug report", bug_report(report)),
        ("Reproduction", reproduction(report)),
        (if report.diff.is_some() { "Failing before the change" } else { "Failure" }, failures(report)),
        ("Investigation", investigation(report)),
        (if report.targets.is_empty() { "Suspects" } else { "Root cause" }, causes(report)),
        ("The change that broke it", breaking_change(report)),
        if report.diff.is_some() { ("The change", judged(report)) } else { (patch, fix(record)) },
        ("If that change was meant", expectation(report)),
        ("Proof", vec![markdown::proof(&report.checks)]),
        ("On nearby inputs", neighbours(report)),
        ("Experiments", experiments(report)),
        ("Question", asking(report)),
        ("Not checked", vec![sentences(&not_checked(report))]),
        ("Runner output", report.output.iter().map(|output| fence("text", output)).collect()),
        ("How it was run", run(report)),
    ] {
        section.retain(|block| !block.is_empty());
        if !section.is_empty() {
            blocks.push(format!("### {title}"));
            blocks.extend(section);
        }
    }
    while blocks.iter().map(|block| block.len() + 2).sum::<usize>() > MAX_BYTES {
        let Some(largest) = blocks.iter_mut().max_by_key(|block| block.len()) else { break };
        *largest = LEFT_OUT.to_owned();
        blocks.dedup();
    }
    blocks.join("\n\n") + "\n"
}

fn sentence(words: &str) -> String {
    text(&brief(&words.replace('\n', " "), MAX_SENTENCE))
}

fn sentences<'a>(items: impl IntoIterator<Item = &'a String>) -> String {
    bullets(items.into_iter().take(ITEMS).map(|item| sentence(item)))
}

fn bug_report(report: &Report) -> Vec<String> {
    let Some(reproduction) = &report.reproduction else { return Vec::new() };
    let kinds = [(NoteKind::Fact, "It says"), (NoteKind::Assumption, "Assumed"), (NoteKind::Question, "To ask")];
    let mut blocks = Vec::new();
    for (kind, title) in kinds {
        let list = sentences(reproduction.notes.iter().filter(|note| note.kind == kind).map(|note| &note.text));
        if !list.is_empty() {
            blocks.push(format!("{title}:\n\n{list}"));
        }
    }
    if let Some(comment) = &reproduction.comment {
        blocks.push(format!("A comment for the reporter:\n\n{}", fence("markdown", comment)));
    }
    blocks
}

fn reproduction(report: &Report) -> Vec<String> {
    let Some(reproduction) = &report.reproduction else { return Vec::new() };
    let tests = reproduction.tests.iter().map(|id| format!("{} fails as reported", code(id.as_str())));
    let guards = reproduction.guards.iter().map(|id| format!("{} guards what already works", code(id.as_str())));
    vec![bullets(tests.chain(guards).take(ITEMS))]
}

fn failures(report: &Report) -> Vec<String> {
    let tests = report.tests;
    if tests.passed + tests.failed + tests.skipped == 0 || report.failures.is_empty() {
        return Vec::new();
    }
    let mut blocks = vec![format!("{} failed, {} passed, {} skipped.", tests.failed, tests.passed, tests.skipped)];
    let (shown, others) = report.failures.split_at(FAILURES.min(report.failures.len()));
    blocks.extend(shown.iter().map(markdown::failure));
    blocks.push(markdown::failures(&others.iter().collect::<Vec<_>>(), 0));
    blocks
}

/// The first few in full, and the others with the first line of their messages.
fn broken(report: &Report) -> Vec<String> {
    let (shown, others) = report.broken.split_at(FAILURES.min(report.broken.len()));
    let mut blocks: Vec<String> = shown.iter().map(markdown::failure).collect();
    let line = |it: &Failure| format!("{}: {}", code(it.id.as_str()), code(&brief(&it.message, CODE_WIDTH)));
    blocks.extend(others.chunks(ITEMS).map(|some| bullets(some.iter().map(line))));
    blocks
}

fn findings(section: &review::Section) -> Vec<String> {
    let mut blocks = vec![format!("### {}", section.title)];
    for item in &section.items {
        blocks.push(format!("{}: {}", code(&item.place), sentence(&item.text)));
        blocks.push(diff(&item.edit));
        blocks.extend(item.tests.iter().map(|test| format!("{}:\n\n{}", test.title, diff(&test.diff))));
    }
    blocks.extend(section.more.clone());
    blocks.retain(|block| !block.is_empty());
    blocks
}

fn judged(report: &Report) -> Vec<String> {
    report.diff.as_deref().map(diff).into_iter().chain(reach(report)).collect()
}

fn reach(report: &Report) -> Option<String> {
    report.impact.as_ref().map(|impact| format!("**Reach:** {}.", sentence(&impact.summary())))
}

fn investigation(report: &Report) -> Vec<String> {
    let stats = report.stats;
    let mut blocks = Vec::new();
    if stats.trials > 0 {
        let tried = count(stats.trials as usize, "change");
        let pruned =
            if stats.pruned > 0 { format!(", and {} ruled out without a run", stats.pruned) } else { String::new() };
        blocks.push(format!("{tried} tried against the tests in {:.1} s{pruned}.", stats.trial_seconds));
    }
    let mut items = Vec::new();
    for hypothesis in report.hypotheses.iter().take(ITEMS) {
        let percent = hypothesis.confidence * 100.0;
        let why = hypothesis.refuted_by.as_ref().map(|why| format!(" ({})", sentence(why))).unwrap_or_default();
        items.push(format!("**{percent:.0}%, {}:** {}{why}", name_of(&hypothesis.status), sentence(&hypothesis.title)));
    }
    blocks.push(bullets(items));
    blocks
}

fn causes(report: &Report) -> Vec<String> {
    let (best, rest) = leading_suspects(report);
    let mut blocks: Vec<String> = best.iter().take(FAILURES).map(|suspect| markdown::cause(suspect)).collect();
    if report.targets.is_empty() && !rest.is_empty() {
        let mut items = Vec::new();
        for suspect in rest.iter().take(RUNNERS_UP) {
            items.push(format!(
                "{}: {}",
                code(&suspect.location().to_string()),
                code(&brief(&suspect.code, CODE_WIDTH))
            ));
        }
        blocks.push(format!("Less likely:\n\n{}", bullets(items)));
    }
    blocks
}

fn breaking_change(report: &Report) -> Vec<String> {
    let Some(change) = &report.breaking_change else { return Vec::new() };
    vec![sentence(&change.summary), diff(&change.diff)]
}

fn fix(record: &Record) -> Vec<String> {
    let report = record.report();
    let title = report.title.as_deref().map(sentence);
    [title, record.readable_diff().as_deref().map(diff), reach(report)].into_iter().flatten().collect()
}

fn neighbours(report: &Report) -> Vec<String> {
    let Some(found) = &report.neighbours else { return Vec::new() };
    let unsaid = found.differences.iter().filter(|_| report.differences.is_empty());
    let differences: Vec<String> =
        unsaid.map(|difference| redgreen_core::words::sentence(&difference.summary())).collect();
    let mut blocks = vec![sentences(&differences)];
    if let Some(test) = &found.crash_test {
        blocks.push("This test shows the new crash:".to_owned());
        blocks.push(diff(&test.diff));
    }
    blocks
}

fn experiments(report: &Report) -> Vec<String> {
    let mut blocks = Vec::new();
    for experiment in question::experiments(report) {
        blocks.push(format!("**{}:** {}", experiment.label, sentence(experiment.title)));
        blocks.push(diff(&experiment.diff));
        let mut items = vec![format!("**Doubt:** {}", sentence(experiment.doubt))];
        items.extend(experiment.gives.as_deref().map(sentence));
        blocks.push(bullets(items));
    }
    if !blocks.is_empty() {
        blocks.insert(0, question::NO_FIX.to_owned());
    }
    blocks
}

fn asking(report: &Report) -> Vec<String> {
    let Some(asking) = question::asking(report) else { return Vec::new() };
    vec![sentence(&asking.question), asking.instruction.to_owned(), fence("sh", &asking.command)]
}

fn expectation(report: &Report) -> Vec<String> {
    let Some(edit) = &report.expectation else { return Vec::new() };
    vec![format!("{}. This changes the test, so it is not a fix.", sentence(&edit.title)), diff(&edit.diff)]
}

/// A long diff is cut after a whole line.
fn diff(diff: &str) -> String {
    if diff.is_empty() {
        return String::new();
    }
    if diff.len() <= MAX_DIFF_BYTES {
        return fence("diff", diff);
    }
    let last_newline = diff.as_bytes()[..MAX_DIFF_BYTES].iter().rposition(|&byte| byte == b'\n');
    let start = &diff[..last_newline.map_or(0, |at| at + 1)];
    format!("{}\n\n_The diff goes on; report.json has all of it._", fence("diff", start))
}

fn run(report: &Report) -> Vec<String> {
    let facts = facts(report).into_iter().take(ITEMS).map(|(label, fact)| format!("**{label}:** {}", sentence(&fact)));
    let mut blocks = vec![bullets(facts)];
    if !report.origin.rerun.is_empty() {
        blocks.push(format!("To run what failed:\n\n{}", fence("sh", &report.origin.rerun.join("\n"))));
    }
    blocks
}
