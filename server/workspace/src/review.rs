//! What the user's changes do beyond their passing tests, as notes on the changed lines.
//!
//! Invariant: the notes are shown only for the very texts that were reviewed, and only while no test fails.

use std::ops::RangeInclusive;

use redgreen_core::words::sentence;
use redgreen_core::{BehaviourChange, Location, RelPath, Report, TestEdit, Untested};
use redgreen_report::markdown::{code, text};
use redgreen_syntax::Source;

use crate::documents::{Documents, Snapshot};

pub struct Review {
    /// Each with the lines of its function.
    differences: Vec<(BehaviourChange, RangeInclusive<u32>)>,
    pub untested: Vec<Untested>,
    pub test_edits: Vec<TestEdit>,
    /// The revision that the files were compared with.
    pub since: String,
    /// The commit that `HEAD` was then. A later commit changes no file, and so starts no new review.
    head: Option<String>,
    pub(crate) snapshot: Snapshot,
}

impl Review {
    pub(crate) fn new(report: &Report, since: &str, snapshot: &Snapshot, documents: &mut Documents) -> Review {
        documents.load_all(report.untested.iter().map(|untested| &untested.file));
        let mut differences = Vec::new();
        for difference in &report.differences {
            let Location { file, line } = difference.location();
            let source = documents.load(&file).and_then(|text| Source::parse(file, (*text).clone()));
            let lines = source.and_then(|source| source.function_at(line)).map_or(line..=line, |it| it.lines);
            differences.push((difference.clone(), lines));
        }
        Review {
            differences,
            untested: report.untested.clone(),
            test_edits: report.test_edits.clone(),
            since: since.to_owned(),
            head: report.origin.commit.clone().filter(|_| since == "HEAD"),
            snapshot: snapshot.clone(),
        }
    }

    pub fn differences(&self) -> impl Iterator<Item = &BehaviourChange> {
        self.differences.iter().map(|(difference, _)| difference)
    }

    /// Those of the function that holds this line.
    pub fn differences_at(&self, file: &RelPath, line: u32) -> Vec<&BehaviourChange> {
        let here = self.differences.iter().filter(|(it, lines)| it.file == *file && lines.contains(&line));
        here.map(|(difference, _)| difference).collect()
    }

    /// Markdown. `None` where there is nothing to say.
    pub fn hover_text(&self, file: &RelPath, line: u32) -> Option<String> {
        let differences = self.differences_at(file, line).into_iter().map(BehaviourChange::summary);
        let untested = self.untested.iter().filter(|it| it.file == *file && (it.line..=it.end_line).contains(&line));
        let notes = differences.chain(untested.map(Untested::summary));
        let items: Vec<String> = notes.map(|note| format!("- {}", text(&sentence(&note)))).collect();
        if items.is_empty() {
            return None;
        }
        let commit = self.head.as_ref().map(|commit| format!(" ({commit:.7})")).unwrap_or_default();
        Some(format!("**Changed since** {}{commit}**:**\n\n{}", code(&self.since), items.join("\n")))
    }
}
