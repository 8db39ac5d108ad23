//! The values of a failing run, worded for the end of the lines that had them.
//!
//! Invariant: a value is shown only beside the very text that it was recorded in.

use std::collections::BTreeSet;

use redgreen_core::words::{brief, one_line};
use redgreen_core::{Failure, Location, TestId, Value};

use crate::files::Files;
use crate::findings::Findings;

const VALUE_WIDTH: usize = 32;
const VALUES_A_LINE: usize = 4;

#[derive(Clone, PartialEq)]
pub struct Hint {
    pub at: Location,
    pub test: TestId,
    pub text: String,
}

/// One for a line at most. `is_shown` tells the tests that are failing and not muted.
pub fn of(findings: &Findings, files: &Files, is_shown: impl Fn(&TestId) -> bool) -> Vec<Hint> {
    let mut hints = Vec::new();
    for failure in findings.failures.iter().filter(|it| is_shown(&it.item.id) && it.holds_in(files, &it.item.file)) {
        let (at, test) = (failure.item.location(), failure.item.id.clone());
        hints.extend(outcome(&failure.item).map(|text| Hint { at, test, text }));
    }
    let mut said = BTreeSet::new();
    for visit in findings.values.iter().filter(|it| is_shown(&it.item.0) && it.holds_in(files, &it.item.1.file)) {
        let (test, visit) = &visit.item;
        // A value is said where it is first read, and again only when it has changed.
        let words =
            visit.values.iter().filter_map(worded).filter(|words| said.insert((test, &visit.file, words.clone())));
        let text = words.take(VALUES_A_LINE).collect::<Vec<_>>().join(", ");
        let at = Location { file: visit.file.clone(), line: visit.line };
        hints.extend((!text.is_empty()).then(|| Hint { at, test: test.clone(), text }));
    }
    let mut lines = BTreeSet::new();
    hints.retain(|hint| lines.insert(hint.at.clone()));
    hints
}

fn outcome(failure: &Failure) -> Option<String> {
    Some(format!("got {}", short(failure.actual.as_ref()?)))
}

/// `None` for a value that only names its type, as `<Cart object at 0x7f>`, `[Function: f]` and `shop.Cart@1b6d` do.
fn worded(value: &Value) -> Option<String> {
    let is_address = value.text.rsplit_once('@').is_some_and(|(_, at)| u64::from_str_radix(at, 16).is_ok());
    let is_opaque = is_address || ["<", "[Function", "[class"].iter().any(|start| value.text.starts_with(start));
    (!is_opaque).then(|| format!("{} = {}", value.name, short(&value.text)))
}

fn short(text: &str) -> String {
    brief(&one_line(text), VALUE_WIDTH)
}
