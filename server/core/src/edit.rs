//! Edit arithmetic on one text.

use std::hash::Hash;
use std::ops::Range;

use serde::Serialize;
use similar::{Algorithm, DiffOp};

use crate::text::SourceText;

/// Replaces a byte range of a [`SourceText`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn new(range: Range<usize>, text: impl Into<String>) -> Edit {
        Edit { range, text: text.into() }
    }
}

/// `text` with all edits made; `None` if two overlap or one does not fit the text.
pub fn apply_edits(text: &str, edits: &[Edit]) -> Option<String> {
    let mut ordered: Vec<&Edit> = edits.iter().collect();
    ordered.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for edit in ordered {
        text.get(edit.range.clone())?;
        result.push_str(text.get(done..edit.range.start)?);
        result.push_str(&edit.text);
        done = edit.range.end;
    }
    result.push_str(&text[done..]);
    Some(result)
}

/// The edits that turn `before` into `after`: one for each run of changed lines, in order.
pub fn edits_between(before: &SourceText, after: &SourceText) -> Vec<Edit> {
    let edit = |(removed, added)| Edit::new(byte_range(before, removed), &after.as_str()[byte_range(after, added)]);
    differing_runs(&lines(before), &lines(after)).into_iter().map(edit).collect()
}

/// Each run of items of `before` that is replaced, with the run of `after` that takes its place. One of the two may be
/// empty.
pub fn differing_runs<T: Hash + Ord>(before: &[T], after: &[T]) -> Vec<(Range<usize>, Range<usize>)> {
    let mut runs = Vec::new();
    let mut old_end = 0;
    let mut new_end = 0;
    for op in similar::capture_diff_slices(Algorithm::Patience, before, after) {
        let removed = old_end..old_end + op.old_range().len();
        let added = new_end..new_end + op.new_range().len();
        old_end = removed.end;
        new_end = added.end;
        if !matches!(op, DiffOp::Equal { .. }) {
            runs.push((removed, added));
        }
    }
    runs
}

/// How many items two sequences share at their start, and how many more at their end.
pub fn common_ends<T: PartialEq>(one: &[T], other: &[T]) -> (usize, usize) {
    let head = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    let tail = one[head..].iter().rev().zip(other[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    (head, tail)
}

fn lines(text: &SourceText) -> Vec<&str> {
    (1..=text.line_count()).map(|line| &text.as_str()[text.line_range(line)]).collect()
}

/// `lines` count from 0.
fn byte_range(text: &SourceText, lines: Range<usize>) -> Range<usize> {
    text.line_range(lines.start as u32 + 1).start..text.line_range(lines.end as u32 + 1).start
}

/// Edits as one replacement of whole lines, which means the same in any runtime's string type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Splice {
    /// The first line replaced, counted from 1.
    pub first: u32,
    /// The last line replaced, inclusive.
    pub last: u32,
    /// What stands there instead, with its line ends.
    pub text: String,
}

impl Splice {
    /// `None` if there is no edit, or if the edits cannot be applied.
    pub fn of(source: &SourceText, edits: &[Edit]) -> Option<Splice> {
        let first = source.line_of(edits.iter().map(|edit| edit.range.start).min()?);
        let last = source.line_of(edits.iter().map(|edit| edit.range.end).max()?);
        let span = source.line_range(first).start..source.line_range(last).end;
        let shift = |edit: &Edit| Edit::new(edit.range.start - span.start..edit.range.end - span.start, &edit.text);
        let shifted: Vec<Edit> = edits.iter().map(shift).collect();
        Some(Splice { first, last, text: apply_edits(&source.as_str()[span], &shifted)? })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TEXT: &str = "[ab\u{e9}\r\n]{0,30}";

    #[test]
    fn overlapping_edits_are_refused() {
        assert_eq!(apply_edits("abcd", &[Edit::new(2..3, "X"), Edit::new(0..2, "")]).as_deref(), Some("Xd"));
        assert_eq!(apply_edits("abcd", &[Edit::new(1..3, "X"), Edit::new(0..2, "")]), None);
        assert_eq!(apply_edits("abcd", &[Edit::new(3..5, "X")]), None);
    }

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(256))]

        #[test]
        fn the_edits_between_two_texts_turn_one_into_the_other(before in TEXT, after in TEXT) {
            let edits = edits_between(&before.as_str().into(), &after.as_str().into());
            prop_assert_eq!(apply_edits(&before, &edits), Some(after));
        }

        #[test]
        fn a_splice_does_what_its_edit_does(head in TEXT, old in TEXT, tail in TEXT, new in TEXT) {
            let text = format!("{head}{old}{tail}");
            let source = SourceText::from(text.as_str());
            let splice = Splice::of(&source, &[Edit::new(head.len()..head.len() + old.len(), &new)]).unwrap();
            let start = source.line_range(splice.first).start;
            let end = source.line_range(splice.last).end;
            prop_assert_eq!(format!("{}{}{}", &text[..start], splice.text, &text[end..]), format!("{head}{new}{tail}"));
        }
    }
}
