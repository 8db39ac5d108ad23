//! The values of a failing run, worded for the end of the lines that had them.
//!
//! Invariant: a value is shown only beside the very text that it was recorded in.

use std::collections::BTreeSet;

use redgreen_core::words::{brief, one_line};
use redgreen_core::{Location, TestId, Value};

use crate::documents::Documents;
use crate::findings::Findings;

const VALUE_WIDTH: usize = 32;
const VALUES_A_LINE: usize = 4;

#[derive(Clone, PartialEq)]
pub struct Hint {
    pub at: Location,
    pub test: TestId,
    pub text: String,
}

/// One for a line at most.
pub fn of(findings: &Findings, documents: &Documents, muted: &BTreeSet<TestId>) -> Vec<Hint> {
    let mut hints = Vec::new();
    for anchored in &findings.failures {
        let failure = &anchored.item;
        if !muted.contains(&failure.id)
            && anchored.holds_in(documents, &failure.file)
            && let Some(actual) = &failure.actual
        {
            hints.push(Hint {
                at: failure.location(),
                test: failure.id.clone(),
                text: format!("got {}", short(actual)),
            });
        }
    }
    let mut shown = BTreeSet::new();
    for anchored in &findings.values {
        let (test, visit) = &anchored.item;
        if muted.contains(test) || !anchored.holds_in(documents, &visit.file) {
            continue;
        }
        let mut values = Vec::new();
        for value in visit.values.iter().filter_map(worded) {
            // A value is shown where it is first read, and again only when it has changed.
            if values.len() < VALUES_A_LINE && shown.insert((test, &visit.file, value.clone())) {
                values.push(value);
            }
        }
        if !values.is_empty() {
            let at = Location { file: visit.file.clone(), line: visit.line };
            hints.push(Hint { at, test: test.clone(), text: values.join(", ") });
        }
    }
    let mut lines = BTreeSet::new();
    hints.retain(|hint| lines.insert(hint.at.clone()));
    hints
}

/// `None` for a value that only names its type, as `<Cart object at 0x7f>`, `[Function: f]` and `shop.Cart@1b6d` do.
fn worded(value: &Value) -> Option<String> {
    let is_address = value.text.rsplit_once('@').is_some_and(|(_, at)| u64::from_str_radix(at, 16).is_ok());
    if is_address || ["<", "[Function", "[class"].iter().any(|start| value.text.starts_with(start)) {
        return None;
    }
    Some(format!("{} = {}", value.name, short(&value.text)))
}

fn short(text: &str) -> String {
    brief(&one_line(text), VALUE_WIDTH)
}
