//! Splits a hunk into changes of single statements, so that a harmless line beside a harmful one can stay.
//!
//! Invariant: the edits that come out do together just what the hunk did.

use std::ops::Range;

use redgreen_core::{Edit, RelPath, SourceText, apply_edits};
use redgreen_syntax::{Source, StatementKind};

/// Pairing is quadratic, so a hunk of more statements than this stays whole.
const MAX_STATEMENTS: usize = 150;
/// Even unlike statements may pair up, since restoring one beside the other would leave dead code.
const LEAST_LIKENESS: f64 = 0.05;
/// A `return` takes the place of a `return`, however unlike the two are spelt.
const SAME_KIND: f64 = 0.3;

/// A statement, a comment or a blank line.
struct Unit<'a> {
    text: &'a str,
    is_code: bool,
    kind: Option<StatementKind>,
}

/// In a rewrite, only statements that look alike pair up.
pub(super) fn split(file: &RelPath, text: &SourceText, hunk: &Edit, is_rewrite: bool) -> Vec<Edit> {
    let Some(after) = apply_edits(text.as_str(), std::slice::from_ref(hunk)) else { return vec![hunk.clone()] };
    let after = SourceText::from(after.as_str());
    let old = units(file, text, hunk.range.clone());
    let new = units(file, &after, hunk.range.start..hunk.range.start + hunk.text.len());
    if old.len().max(new.len()) > MAX_STATEMENTS {
        return vec![hunk.clone()];
    }
    let likeness = |a: &Unit, b: &Unit| {
        let spelling = strsim::sorensen_dice(a.text, b.text).powi(2);
        let is_alike = spelling > SAME_KIND || first_word(a.text) == first_word(b.text);
        // An aside that pairs up with a stranger would be taken back along with it.
        let is_choosy = is_rewrite || (a.is_code && is_aside(a.kind, a.text));
        match a.is_code == b.is_code && (is_alike || !is_choosy) {
            true => spelling + if a.kind == b.kind { SAME_KIND } else { LEAST_LIKENESS },
            false => f64::NEG_INFINITY,
        }
    };
    // The best total likeness of the units from each pair of positions on.
    let mut best = vec![vec![0.0_f64; new.len() + 1]; old.len() + 1];
    for i in (0..old.len()).rev() {
        for j in (0..new.len()).rev() {
            best[i][j] = (likeness(&old[i], &new[j]) + best[i + 1][j + 1]).max(best[i + 1][j]).max(best[i][j + 1]);
        }
    }
    let trailing =
        old.iter().rposition(|unit| !is_aside(unit.kind, unit.text)).map_or(0..0, |last| last + 1..old.len());
    let (mut edits, mut at, mut i, mut j) = (Vec::new(), hunk.range.start, 0, 0);
    while i < old.len() || j < new.len() {
        // An aside may stay, so the old code goes back above one that follows the rewritten code, or would cut it in two.
        let is_early = || {
            (is_rewrite && trailing.contains(&i))
                || (is_aside(old[i].kind, old[i].text) && cuts(old[i].text, new[j].text))
        };
        let waits = i < old.len() && j < new.len() && best[i][j] == best[i][j + 1] && is_early();
        let drops = !waits && i < old.len() && best[i][j] == best[i + 1][j];
        let adds = !drops && best[i][j] == best[i][j + 1];
        let (from, to) = (if adds { "" } else { old[i].text }, if drops { "" } else { new[j].text });
        edits.extend((from != to).then(|| Edit::new(at..at + from.len(), to)));
        (at, i, j) = (at + from.len(), i + usize::from(!adds), j + usize::from(!drops));
    }
    edits
}

pub(super) fn removes_an_aside(source: &Source, edit: &Edit) -> bool {
    let kind = source.statement_at(source.text().line_of(edit.range.start)).map(|statement| statement.kind);
    edit.text.is_empty() && is_aside(kind, &source.text().as_str()[edit.range.clone()])
}

/// A comment, or a statement that leaves the flow of its function alone.
fn is_aside(kind: Option<StatementKind>, text: &str) -> bool {
    !text.contains("yield") && matches!(kind, None | Some(StatementKind::Assignment | StatementKind::Call))
}

/// Whether `line` would part `next` from the block that it belongs to.
fn cuts(line: &str, next: &str) -> bool {
    let indent = |text: &str| text.len() - text.trim_start().len();
    let goes_on = matches!(first_word(next), None | Some("except" | "elif" | "else" | "catch" | "finally"));
    !next.trim().is_empty() && (indent(next) > indent(line) || (goes_on && indent(next) == indent(line)))
}

fn first_word(text: &str) -> Option<&str> {
    let mut words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.find(|word| !["", "const", "let", "var", "final", "self", "this"].contains(word))
}

fn units<'a>(file: &RelPath, text: &'a SourceText, range: Range<usize>) -> Vec<Unit<'a>> {
    let source = Source::parse(file.clone(), text.clone());
    let (mut units, mut at) = (Vec::new(), range.start);
    while at < range.end {
        let line = text.line_of(at);
        let statement = source.as_ref().and_then(|source| source.statement_at(line));
        let last = statement.as_ref().map_or(line, |statement| *statement.lines.end());
        let end = text.line_range(last.max(line)).end.min(range.end);
        let shown = text.line(line).trim();
        let is_prose = shown.is_empty() || ["#", "//", "/*", "*"].iter().any(|mark| shown.starts_with(mark));
        let kind = statement.map(|statement| statement.kind);
        units.push(Unit { text: &text.as_str()[at..end], is_code: kind.is_some() || !is_prose, kind });
        at = end;
    }
    units
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use redgreen_core::edits_between;

    use super::*;

    fn pieces(before: &str, after: &str, is_rewrite: bool) -> Vec<Edit> {
        let (file, text) = (RelPath::new("m.py").unwrap(), SourceText::from(before));
        edits_between(&text, &after.into()).iter().flat_map(|hunk| split(&file, &text, hunk, is_rewrite)).collect()
    }

    #[test]
    fn a_statement_pairs_with_its_like_and_keeps_its_lines_together() {
        let before = "# why\nlog(n)\ntotal = add(\n    a, 1)\n";
        let found = pieces(before, "total = add(a,\n    2)\n", false);
        let found: Vec<_> = found.iter().map(|edit| (&before[edit.range.clone()], edit.text.as_str())).collect();
        assert_eq!(
            found,
            [("# why\n", ""), ("log(n)\n", ""), ("total = add(\n    a, 1)\n", "total = add(a,\n    2)\n")]
        );
        assert_eq!(pieces("seen = 7\n", "total = add(a)\n", false).len(), 2, "strangers stay apart");

        let (before, guarded) = ("next(it)\nseen = 7\n", "try:\n    next(it)\nexcept E:\n    pass\n");
        let mut edits = pieces(before, guarded, false);
        edits.retain(|edit| !edit.text.is_empty());
        assert_eq!(apply_edits(before, &edits), Some(format!("{guarded}seen = 7\n")));
    }

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(256))]

        #[test]
        fn the_pieces_do_what_the_hunk_did(before in "[ab\u{e9}#() \r\n]{0,40}", after in "[ab\u{e9}#() \r\n]{0,40}", is_rewrite: bool) {
            prop_assert_eq!(apply_edits(&before, &pieces(&before, &after, is_rewrite)), Some(after));
        }
    }
}
