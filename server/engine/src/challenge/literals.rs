//! The values in the code that are worth trying as inputs.

use std::collections::BTreeSet;
use std::ops::Range;

use redgreen_syntax::{Function, Kind, Source};

use super::contender::Contender;
use crate::project::tree::parse;

const MAX_BOUNDARIES: usize = 12;
const MAX_STRING_LENGTH: usize = 40;

/// The numbers and strings of the contenders' new code, and those that the function compares or looks up.
pub(super) fn boundaries(source: &Source, function: &Function, contenders: &[Contender]) -> (Vec<f64>, Vec<String>) {
    let mut literals = Literals::default();
    for (file, change) in contenders.iter().flat_map(|contender| contender.patch.files()) {
        let Some(after) = parse(file, change.after.as_ref()) else { continue };
        for edit in redgreen_core::edits_between(after.text(), &change.text_before()) {
            literals.add(&after, edit.range, false);
        }
    }
    literals.add(source, function.body.clone(), true);
    literals.numbers.truncate(MAX_BOUNDARIES);
    literals.strings.truncate(MAX_BOUNDARIES);
    (literals.numbers, literals.strings)
}

#[derive(Default)]
struct Literals {
    seen: BTreeSet<String>,
    numbers: Vec<f64>,
    strings: Vec<String>,
}

impl Literals {
    fn add(&mut self, source: &Source, range: Range<usize>, only_compared: bool) {
        for node in source.root().walk_within(range) {
            let is_compared = || node.ancestors().any(|it| matches!(it.kind(), Kind::Binary | Kind::Case));
            if !node.kind().is_literal() || (only_compared && !is_compared()) {
                continue;
            }
            if !self.seen.insert(node.text().to_owned()) {
                continue;
            }
            if node.is(Kind::Number) {
                self.numbers.extend(node.text().replace('_', "").parse::<f64>().ok().filter(|it| it.is_finite()));
            }
            let text = node.string_value().filter(|text| text.len() <= MAX_STRING_LENGTH && !text.contains('\\'));
            self.strings.extend(text.map(str::to_owned));
        }
    }
}
