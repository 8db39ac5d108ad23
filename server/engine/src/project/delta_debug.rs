//! Delta debugging: takes a patch apart, and finds the few pieces of it that matter.
//!
//! Invariant: what [`reduce`] returns is all the pieces, or a choice of them that has been seen to work.

use std::ops::RangeInclusive;

use redgreen_core::{Bytes, Edit, FileChange, Patch, RelPath, SourceText, apply_edits};

/// Up to this many pieces, leaving out each in turn takes no more runs than halving.
const FEW: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub file: RelPath,
    /// `None` for a file that is added, deleted or no text, and so goes as a whole.
    pub edit: Option<Edit>,
    /// Orders insertions at the same place.
    pub order: usize,
}

/// The lines that an edit replaces. For an insertion, the line before it.
pub(crate) fn lines_of(text: &SourceText, edit: &Edit) -> RangeInclusive<u32> {
    let last = text.line_of(edit.range.end.saturating_sub(1));
    text.line_of(edit.range.start).min(last)..=last
}

/// The line at which the text at `offset` stands once the edits are made.
pub(crate) fn line_after(text: &SourceText, edits: &[Edit], offset: usize) -> u32 {
    let breaks = |part: &str| SourceText::from(part).line_of(part.len()) as i32 - 1;
    let above = edits.iter().filter(|edit| edit.range.end <= offset);
    let gained = above.map(|edit| breaks(&edit.text) - breaks(&text.as_str()[edit.range.clone()]));
    text.line_of(offset).saturating_add_signed(gained.sum())
}

/// One piece for each hunk of a patch.
pub(crate) fn hunks(patch: &Patch) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for (file, change) in patch.files() {
        let edits = if is_divisible(change) { change.edits() } else { Vec::new() };
        if edits.is_empty() {
            pieces.push(Piece { file: file.clone(), edit: None, order: 0 });
        }
        for edit in edits {
            pieces.push(Piece { file: file.clone(), edit: Some(edit), order: 0 });
        }
    }
    pieces
}

/// Whether the file is text on both sides, and its old encoding can hold the new text.
fn is_divisible(change: &FileChange) -> bool {
    let is_text = |side: &Option<Bytes>| side.as_ref().is_some_and(|bytes| !bytes.contains(&0));
    is_text(&change.before)
        && is_text(&change.after)
        && change.text_before().encode(change.text_after().as_str()).is_some()
}

/// The part of `patch` that these of its pieces make up.
pub(crate) fn assemble(patch: &Patch, pieces: &[Piece]) -> Patch {
    let mut part = Patch::default();
    for (file, change) in patch.files() {
        let mut own: Vec<&Piece> = pieces.iter().filter(|piece| piece.file == *file).collect();
        own.sort_by_key(|piece| piece.order);
        if !own.is_empty()
            && let Some(change) = assemble_file(change, &own)
        {
            part.push(file.clone(), change);
        }
    }
    part
}

fn assemble_file(change: &FileChange, pieces: &[&Piece]) -> Option<FileChange> {
    let edits: Option<Vec<Edit>> = pieces.iter().map(|piece| piece.edit.clone()).collect();
    let Some(edits) = edits else { return Some(change.clone()) };
    let text = change.text_before();
    let after = text.encode(&apply_edits(text.as_str(), &edits)?)?;
    Some(FileChange { after: Some(after.into()), ..change.clone() })
}

/// `patch` made on top of `earlier`, where both were made for the same tree; `None` if they change the same lines.
pub(crate) fn merged(earlier: &Patch, patch: &Patch) -> Option<Patch> {
    let mut both = earlier.clone();
    for (file, change) in patch.files() {
        let moved = match earlier.get(file) {
            Some(first) => change.rebased(first.after.clone())?,
            None => change.clone(),
        };
        both.push(file.clone(), moved);
    }
    Some(both)
}

pub(crate) struct Reduced<T> {
    pub pieces: Vec<T>,
    /// The reduction ran to its end.
    pub is_minimal: bool,
}

/// Given that all of `pieces` work and none do not, finds a few that do, in about log n runs for each one needed.
///
/// The likeliest pieces come first. `works` answers `None` when there is no time for another run.
pub(crate) fn reduce<T: Clone, E>(
    mut open: Vec<T>,
    mut works: impl FnMut(&[T]) -> Result<Option<bool>, E>,
) -> Result<Reduced<T>, E> {
    // Throughout, `needed` and `open` together are known to work.
    let mut needed = Vec::new();
    // How many rounds in a row have found no piece to leave out. After a few, the next is likely to be needed too.
    let mut streak = 0;
    while !open.is_empty() {
        // The lengths of the prefixes of `open` that may be the shortest to work.
        let mut shortest = usize::from(needed.is_empty());
        let mut longest = open.len();
        let expects_all = (open.len() <= FEW && !needed.is_empty()) || streak >= FEW - 1;
        let mut guess = Some(if expects_all { longest - 1 } else { shortest });
        while shortest < longest {
            let length = guess.take().unwrap_or((shortest + longest) / 2).max(shortest);
            match works(&[&needed, &open[..length]].concat())? {
                Some(true) => longest = length,
                Some(false) => shortest = length + 1,
                None => return Ok(Reduced { pieces: [&needed, &open[..longest]].concat(), is_minimal: false }),
            }
        }
        streak = if longest == open.len() { streak + 1 } else { 0 };
        open.truncate(longest);
        needed.extend(open.pop());
    }
    Ok(Reduced { pieces: needed, is_minimal: true })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_needed_pieces_are_found_in_logarithmic_runs() {
        for size in [1, 2, 3, 5, 21, 1000] {
            for seed in 0..size.min(50) {
                for wanted in [vec![seed * 37 % size], vec![seed, seed * 13 % size, size - 1]] {
                    let wanted = std::collections::BTreeSet::from_iter(wanted);
                    let mut runs = 0;
                    let works = |chosen: &[usize]| {
                        runs += 1;
                        Ok::<_, ()>(Some(wanted.iter().all(|piece| chosen.contains(piece))))
                    };
                    let mut found = reduce((0..size).collect(), works).unwrap().pieces;
                    found.sort_unstable();
                    assert!(found.iter().eq(&wanted), "{found:?} of {size}");
                    // A guess and a bisection for each piece, and a last round that finds no more among a few.
                    assert!(
                        runs <= wanted.len() * (size.ilog2() as usize + 2) + FEW,
                        "{runs} runs for {wanted:?} of {size}"
                    );
                }
            }
        }
    }

    #[test]
    fn out_of_time_it_keeps_what_is_known_to_work() {
        let mut answers = [Some(false), Some(true), None].into_iter();
        let found = reduce((0..8).collect(), |_: &[u8]| Ok::<_, ()>(answers.next().unwrap())).unwrap();
        assert_eq!((found.pieces, found.is_minimal), (vec![0, 1, 2, 3, 4], false));
    }
}
