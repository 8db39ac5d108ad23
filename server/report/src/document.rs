//! A whole result as Markdown: from the report or the failure, through the cause and the fix, to the proof.
//!
//! Invariant: it fits the body of a pull request, and is shortened only by whole blocks, so that no fence stays open.

use redgreen_core::words::{brief, count};
use redgreen_core::{Difference, NoteKind, Report, Suspect};

use crate::Record;
use crate::markdown::{self, bullets, code, fence, text};
use crate::wording::{facts, headline, leading_suspects, name_of, not_checked};

/// GitHub takes 65,536 characters, and a pull request adds a few lines.
const MAX_BYTES: usize = 60_000;
const MAX_DIFF_BYTES: usize = 30_000;
const MAX_SENTENCE: usize = 1000;
const FAILURES: usize = 8;
const ITEMS: usize = 20;
const RUNNERS_UP: usize = 5;
const LEFT_OUT: &str = "_Left out for its size; report.json has it._";

pub(crate) fn render(record: &Record) -> String {
    let report = record.report();
    let mut blocks = vec![format!("## redgreen: {}", headline(report)), sentence(&report.reason)];
    blocks.extend(report.warnings.iter().take(ITEMS).map(|warning| format!("> **Note:** {}", sentence(warning))));
    let patch = if report.title.is_some() { "Fix" } else { "New test" };
    for (title, mut section) in [
        ("Bug report", bug_report(report)),
        ("Reproduction", reproduction(report)),
        ("Failure", failures(report)),
        ("Investigation", investigation(report)),
        (if report.targets.is_empty() { "Suspects" } else { "Root cause" }, causes(report)),
        ("The change that broke it", breaking_change(report)),
        (patch, fix(record)),
        ("If that change was meant", expectation(report)),
        ("Proof", vec![markdown::proof(&report.checks)]),
        ("On nearby inputs", neighbours(report)),
        ("Not checked", vec![sentences(&not_checked(report))]),
        ("Runner output", report.output.iter().map(|output| fence("text", output)).collect()),
        ("How it was run", run(report)),
    ] {
        section.retain(|block| !block.is_empty());
        blocks.extend((!section.is_empty()).then(|| format!("### {title}")).into_iter().chain(section));
    }
    while blocks.iter().map(|block| block.len() + 2).sum::<usize>() > MAX_BYTES {
        let Some(largest) = blocks.iter_mut().max_by_key(|block| block.len()) else { break };
        *largest = LEFT_OUT.to_owned();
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
    let kinds = [(NoteKind::Fact, "It says"), (NoteKind::Assumption, "Assumed"), (NoteKind::Question, "To ask")];
    let block = |(kind, title)| {
        let notes = report.reproduction.iter().flat_map(|it| &it.notes).filter(|note| note.kind == kind);
        let list = sentences(notes.map(|note| &note.text));
        if list.is_empty() { list } else { format!("{title}:\n\n{list}") }
    };
    kinds.into_iter().map(block).collect()
}

fn reproduction(report: &Report) -> Vec<String> {
    let Some(it) = &report.reproduction else { return Vec::new() };
    let tests = it.tests.iter().map(|id| format!("{} fails as reported", code(id.as_str())));
    let guards = it.guards.iter().map(|id| format!("{} guards what already works", code(id.as_str())));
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

fn investigation(report: &Report) -> Vec<String> {
    let stats = report.stats;
    let trials = (stats.trials > 0).then(|| {
        let tried = count(stats.trials as usize, "change");
        let pruned =
            if stats.pruned > 0 { format!(", and {} ruled out without a run", stats.pruned) } else { String::new() };
        format!("{tried} tried against the tests in {:.1} s{pruned}.", stats.trial_seconds)
    });
    let hypotheses = report.hypotheses.iter().take(ITEMS).map(|it| {
        let why = it.refuted_by.as_ref().map(|why| format!(" ({})", sentence(why))).unwrap_or_default();
        format!("**{:.0}%, {}:** {}{why}", it.confidence * 100.0, name_of(&it.status), sentence(&it.title))
    });
    trials.into_iter().chain([bullets(hypotheses)]).collect()
}

fn causes(report: &Report) -> Vec<String> {
    let (best, rest) = leading_suspects(report);
    let mut blocks: Vec<String> = best.iter().take(FAILURES).map(|suspect| markdown::cause(suspect)).collect();
    if report.targets.is_empty() && !rest.is_empty() {
        let line = |it: &Suspect| format!("{}: {}", code(&it.location().to_string()), code(&brief(&it.code, 120)));
        blocks.push(format!("Less likely:\n\n{}", bullets(rest.iter().take(RUNNERS_UP).map(|it| line(it)))));
    }
    blocks
}

fn breaking_change(report: &Report) -> Vec<String> {
    report.breaking_change.iter().flat_map(|change| [sentence(&change.summary), diff(&change.diff)]).collect()
}

fn fix(record: &Record) -> Vec<String> {
    let report = record.report();
    let title = report.title.as_deref().map(sentence);
    let impact = report.impact.as_ref().map(|impact| format!("**Reach:** {}.", sentence(&impact.summary())));
    [title, record.readable_diff().as_deref().map(diff), impact].into_iter().flatten().collect()
}

fn neighbours(report: &Report) -> Vec<String> {
    let Some(found) = &report.neighbours else { return Vec::new() };
    let line = |it: &Difference| redgreen_core::words::sentence(&it.summary());
    let test = found.crash_test.iter().flat_map(|it| ["This test shows the new crash:".to_owned(), diff(&it.diff)]);
    [sentences(&found.differences.iter().map(line).collect::<Vec<_>>())].into_iter().chain(test).collect()
}

fn expectation(report: &Report) -> Vec<String> {
    let caveat = "This changes the test, so it is not a fix.";
    report.expectation.iter().flat_map(|it| [format!("{}. {caveat}", sentence(&it.title)), diff(&it.diff)]).collect()
}

fn diff(diff: &str) -> String {
    let ends = diff.match_indices('\n').map(|(at, _)| at + 1).chain([diff.len()]);
    match diff.split_at(ends.take_while(|&end| end <= MAX_DIFF_BYTES).last().unwrap_or(0)) {
        ("", "") => String::new(),
        (all, "") => fence("diff", all),
        (start, _) => format!("{}\n\n_The diff goes on; report.json has all of it._", fence("diff", start)),
    }
}

fn run(report: &Report) -> Vec<String> {
    let facts = facts(report).into_iter().take(ITEMS).map(|(label, fact)| format!("**{label}:** {}", sentence(&fact)));
    let rerun = &report.origin.rerun;
    let rerun = (!rerun.is_empty()).then(|| format!("To run what failed:\n\n{}", fence("sh", &rerun.join("\n"))));
    [bullets(facts)].into_iter().chain(rerun).collect()
}
