//! What every view says of a judged change: how it behaves, what its tests leave open, and what it does to them.
//!
//! The texts are plain, with code between backticks. Each view escapes them in its own way.

use redgreen_core::words::sentence;
use redgreen_core::{BehaviourChange, Report, TestEdit, Untested};
use serde::Serialize;

const MAX_ITEMS: usize = 20;

#[derive(Serialize)]
pub(crate) struct Section {
    pub title: &'static str,
    pub items: Vec<Item>,
    /// Says how many items are left out.
    pub more: Option<String>,
}

#[derive(Default, Serialize)]
pub(crate) struct Item {
    pub place: String,
    pub text: String,
    /// The old line and the new, as in a diff. Empty for what is no edit.
    pub edit: String,
    pub tests: Vec<NewTest>,
}

#[derive(Serialize)]
pub(crate) struct NewTest {
    pub title: &'static str,
    pub diff: String,
}

/// Those that have an item, the weightiest first.
pub(crate) fn sections(report: &Report) -> Vec<Section> {
    let mut sections = Vec::new();
    for (title, mut items) in [
        ("Edited tests", Vec::from_iter(report.test_edits.iter().map(test_edit))),
        ("Changed behaviour", report.differences.iter().map(difference).collect()),
        ("Untested lines", report.untested.iter().map(untested).collect()),
    ] {
        let left_out = items.len().saturating_sub(MAX_ITEMS);
        items.truncate(MAX_ITEMS);
        if !items.is_empty() {
            let more = (left_out > 0).then(|| format!("And {left_out} more; the JSON has them all."));
            sections.push(Section { title, items, more });
        }
    }
    sections
}

fn test_edit(edit: &TestEdit) -> Item {
    let lines = [('-', &edit.old), ('+', &edit.new)].into_iter().filter(|(_, code)| !code.is_empty());
    Item {
        place: format!("{}:{}", edit.file, edit.line),
        text: sentence(&edit.summary().replacen("it", "It", 1)),
        edit: lines.map(|(sign, code)| format!("{sign} {code}\n")).collect(),
        tests: Vec::new(),
    }
}

fn difference(change: &BehaviourChange) -> Item {
    let mut tests = Vec::new();
    for (title, diff) in
        [("A test that keeps the old result", &change.test_of_old), ("A test that keeps the new result", &change.test)]
    {
        tests.extend(diff.clone().map(|diff| NewTest { title, diff }));
    }
    let crash = if change.crash { ": a new crash" } else { "" };
    Item {
        place: change.location().to_string(),
        text: format!("{}{crash}.", change.summary()),
        tests,
        ..Item::default()
    }
}

fn untested(lines: &Untested) -> Item {
    Item { place: lines.place(), text: sentence(&lines.summary()), ..Item::default() }
}
