//! Cuts a revert down, along the syntax tree, to what the tests need.
//!
//! Invariants: this module runs nothing itself. What comes out has been seen to work, and whatever it does not take
//! back stays byte for byte.

mod align;
mod diff;
mod entries;
mod restyle;
mod spans;
#[cfg(test)]
mod tests;
mod units;

use std::collections::{BTreeSet, HashMap};

use redgreen_core::{Bytes, Patch, RelPath};

use self::diff::{Action, Diff, DiffPiece};
pub(super) use self::entries::statements_of_line;
pub(super) use self::restyle::restyled_file;
pub(super) use self::units::{LOOK_ALIKE, similarity};
use crate::project::delta_debug::reduce;
use crate::project::tree::parse;

/// Up to this many parts that seem to be needed together are also tried one by one.
const MAX_TRIED_ALONE: usize = 6;
/// How much later than code a change of comments or layout is tried.
const LAYOUT_PENALTY: f64 = 1.5;

pub(crate) struct Cut {
    pub patch: Patch,
    /// How many changed functions and statements there were to choose from.
    pub among: usize,
    /// There was time to show that each part of it is needed. Otherwise it may hold innocent work.
    pub is_minimal: bool,
}

/// How likely a change to a file, and to a function of it, is to be the one that matters. Only the order counts.
pub(crate) type Suspicion<'a> = &'a dyn Fn(&RelPath, Option<&str>) -> f64;

/// Given that `revert` works, finds the least part of it that does. `works` answers `None` when the time is up.
pub(crate) fn cut<E>(
    revert: &Patch,
    suspicion: Suspicion,
    mut works: impl FnMut(&Patch) -> Result<Option<bool>, E>,
) -> Result<Cut, E> {
    let restyled = restyle::restyled(revert);
    let keeps_style = restyled != *revert && !restyled.is_empty() && works(&restyled)? == Some(true);
    let revert = if keeps_style { &restyled } else { revert };

    let diff = Diff::of(revert);
    let mut answers: HashMap<BTreeSet<usize>, bool> = HashMap::new();
    let mut try_pieces = |pieces: &[usize]| {
        let pieces: BTreeSet<usize> = pieces.iter().copied().collect();
        if let Some(&known) = answers.get(&pieces) {
            return Ok(Some(known));
        }
        let part = diff.patch(&pieces);
        let answer = if part.is_empty() || breaks_syntax(revert, &part) { Some(false) } else { works(&part)? };
        if let Some(answer) = answer {
            answers.insert(pieces, answer);
        }
        Ok(answer)
    };
    let mut needed: Vec<usize> = (0..diff.pieces.len()).collect();
    let among = groups(&diff, &needed, |piece| piece.scope, suspicion).len();
    let mut is_minimal = true;
    let levels: [fn(&DiffPiece) -> usize; 3] = [|piece| piece.scope, |piece| piece.statement, |piece| piece.id];
    for level in levels {
        let mut parts = groups(&diff, &needed, level, suspicion);
        is_minimal = keep_needed(&mut parts, &mut try_pieces)?;
        needed = parts.concat();
        if !is_minimal {
            break;
        }
    }
    Ok(Cut { patch: diff.patch(&needed.into_iter().collect()), among, is_minimal })
}

/// Gathers the pieces for which `level` is the same, the likeliest first.
fn groups(diff: &Diff, pieces: &[usize], level: fn(&DiffPiece) -> usize, suspicion: Suspicion) -> Vec<Vec<usize>> {
    let mut rated = Vec::new();
    for &id in pieces {
        let piece = &diff.pieces[id];
        let penalty = if piece.action == Action::Layout { LAYOUT_PENALTY } else { 0.0 };
        rated.push((suspicion(&piece.file, piece.function.as_deref()) - penalty, piece));
    }
    rated.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1.action, a.1.id).cmp(&(b.1.action, b.1.id))));

    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut places = HashMap::new();
    for (_, piece) in rated {
        let place = *places.entry(level(piece)).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(piece.id);
    }
    groups
}

/// Drops the parts that are not needed. Returns whether there was time to finish.
fn keep_needed<E>(
    parts: &mut Vec<Vec<usize>>,
    works: &mut impl FnMut(&[usize]) -> Result<Option<bool>, E>,
) -> Result<bool, E> {
    let reduced = reduce(std::mem::take(parts), |parts| works(&parts.concat()))?;
    *parts = reduced.pieces;
    if !reduced.is_minimal {
        return Ok(false);
    }
    // Innocent changes that depend on each other, as a new name and its use do, can each seem to be needed.
    if (2..=MAX_TRIED_ALONE).contains(&parts.len()) {
        for part in parts.clone().into_iter().rev() {
            let Some(is_enough) = works(&part)? else { return Ok(false) };
            if is_enough {
                *parts = vec![part];
                return Ok(true);
            }
        }
    }
    // A part may have been needed only for the sake of another, which has since been dropped.
    let mut index = 0;
    while index < parts.len() && parts.len() > 1 {
        let rest = [&parts[..index], &parts[index + 1..]].concat();
        match works(&rest.concat())? {
            Some(true) => {
                *parts = rest;
                index = 0;
            }
            Some(false) => index += 1,
            None => return Ok(false),
        }
    }
    Ok(true)
}

/// Whether a part of a revert leaves a file that does not parse, though both its ends do. That needs no run.
fn breaks_syntax(revert: &Patch, part: &Patch) -> bool {
    part.files().any(|(file, change)| {
        let whole = revert.get(file).and_then(|whole| whole.after.as_ref());
        !parses(file, change.after.as_ref()) && parses(file, whole) && parses(file, change.before.as_ref())
    })
}

fn parses(file: &RelPath, bytes: Option<&Bytes>) -> bool {
    match (file.extension(), bytes) {
        (Some("json"), Some(bytes)) => serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok(),
        (Some("toml"), Some(bytes)) => String::from_utf8_lossy(bytes).parse::<toml::Table>().is_ok(),
        _ => parse(file, bytes).is_none_or(|source| source.syntax_error().is_none()),
    }
}
