//! Decides which of today's units is a version of which older one.
//!
//! Invariant: the steps name each unit of either list once, in that list's order.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use similar::{Algorithm, DiffOp};

use super::spans::reindent;
use super::units::{LOOK_ALIKE, Unit, UnitKind, similarity, words};

/// Comparing each unit with each is quadratic, so longer runs of changed units are compared in order.
const MAX_COMPARISONS: usize = 150 * 150;
/// What is defined under another name must be this similar to be the same.
const NEARLY_THE_SAME: f64 = 0.75;
/// What two units gain by playing the same part, and by merely standing in the same place.
const SAME_PART: f64 = 0.3;
const SAME_PLACE: f64 = 0.05;

/// Positions are in today's list first, and in the older one second.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum AlignStep {
    Pair(usize, usize),
    /// A new block stands around these old units.
    Wrapped(usize, Range<usize>),
    /// These units have lost the block around them.
    Unwrapped(Range<usize>, usize),
    New(usize),
    Gone(usize),
}

pub(super) struct Alignment {
    pub steps: Vec<AlignStep>,
    /// The units that are new in one place and gone from another.
    pub moves: Vec<(usize, usize)>,
}

/// In a list that `is_positional`, as arguments are, even unlike units are versions of each other.
pub(super) fn align(now: &[Unit], then: &[Unit], is_positional: bool) -> Alignment {
    let (now_keys, then_keys) = keys(now, then);
    let mut anchors = Vec::new();
    for op in similar::capture_diff_slices(Algorithm::Patience, &now_keys, &then_keys) {
        if let DiffOp::Equal { old_index, new_index, len } = op {
            anchors.extend((0..len).map(|offset| (old_index + offset, new_index + offset)));
        }
    }
    let anchored: HashSet<usize> = anchors.iter().map(|(i, _)| *i).collect();
    let now_unique = unique(&now_keys);
    let then_unique = unique(&then_keys);
    let mut moves = Vec::new();
    for (i, key) in now_keys.iter().enumerate() {
        if now[i].is_statement() && !anchored.contains(&i) && now_unique.contains_key(key) {
            moves.extend(then_unique.get(key).map(|&j| (i, j)));
        }
    }

    let (now_moved, then_moved) = moves.iter().copied().unzip();
    let mut aligner = Aligner { now, then, now_moved, then_moved, is_positional, steps: Vec::new() };
    let mut from = (0, 0);
    for (i, j) in anchors {
        aligner.gap(from.0..i, from.1..j);
        aligner.steps.push(AlignStep::Pair(i, j));
        from = (i + 1, j + 1);
    }
    aligner.gap(from.0..now.len(), from.1..then.len());
    Alignment { steps: aligner.steps, moves }
}

type UnitKey<'a> = (Option<&'a str>, &'a str);

/// A unit is known by its name. Overloads are told apart by their first line, and all else by its whole text.
fn keys<'a>(now: &'a [Unit], then: &'a [Unit]) -> (Vec<UnitKey<'a>>, Vec<UnitKey<'a>>) {
    let mut ambiguous = HashSet::new();
    for units in [now, then] {
        let mut seen = HashSet::new();
        ambiguous.extend(units.iter().filter_map(|unit| unit.name.as_deref()).filter(|name| !seen.insert(*name)));
    }
    let key = |unit: &'a Unit| match unit.name.as_deref() {
        Some(name) if !ambiguous.contains(name) => (Some(name), ""),
        Some(name) if unit.kind == UnitKind::Definition => {
            (Some(name), unit.text.lines().find(|line| line.contains(name)).unwrap_or_default())
        }
        _ => (None, unit.text.as_str()),
    };
    (now.iter().map(key).collect(), then.iter().map(key).collect())
}

/// The position of each key that occurs once.
fn unique<'a>(keys: &[UnitKey<'a>]) -> HashMap<UnitKey<'a>, usize> {
    let mut places: HashMap<UnitKey, Option<usize>> = HashMap::new();
    for (index, key) in keys.iter().enumerate() {
        places.entry(*key).and_modify(|place| *place = None).or_insert(Some(index));
    }
    places.into_iter().filter_map(|(key, place)| Some((key, place?))).collect()
}

struct Aligner<'a> {
    now: &'a [Unit],
    then: &'a [Unit],
    now_moved: HashSet<usize>,
    then_moved: HashSet<usize>,
    is_positional: bool,
    steps: Vec<AlignStep>,
}

impl Aligner<'_> {
    /// Aligns the units between two that are known to match.
    fn gap(&mut self, now: Range<usize>, then: Range<usize>) {
        if now.len() * then.len() > MAX_COMPARISONS {
            let pairs = now.clone().zip(then.clone()).filter(|&(i, j)| self.score(i, j).is_some()).collect();
            return self.around(pairs, now, then);
        }
        let new = Gap { units: self.now, range: now.clone(), moved: &self.now_moved };
        let old = Gap { units: self.then, range: then.clone(), moved: &self.then_moved };
        if let Some((i, inner)) = find_wrap(&new, &old) {
            self.gap(now.start..i, then.start..inner.start);
            self.steps.push(AlignStep::Wrapped(i, inner.clone()));
            return self.gap(i + 1..now.end, inner.end..then.end);
        }
        if let Some((j, inner)) = find_wrap(&old, &new) {
            self.gap(now.start..inner.start, then.start..j);
            self.steps.push(AlignStep::Unwrapped(inner.clone(), j));
            return self.gap(inner.end..now.end, j + 1..then.end);
        }
        self.around(self.best_pairs(&now, &then), now, then);
    }

    fn score(&self, i: usize, j: usize) -> Option<f64> {
        if self.now_moved.contains(&i) || self.then_moved.contains(&j) {
            return None;
        }
        let now = &self.now[i];
        let then = &self.then[j];
        let takes_its_place = self.is_positional && now.kind == UnitKind::Plain && then.kind == UnitKind::Plain;
        match likeness(now, then) {
            None if takes_its_place => Some(SAME_PLACE),
            score => score,
        }
    }

    /// The pairs, in order, with the best total score.
    fn best_pairs(&self, now: &Range<usize>, then: &Range<usize>) -> Vec<(usize, usize)> {
        let mut best = vec![vec![0.0_f64; then.len() + 1]; now.len() + 1];
        for i in (0..now.len()).rev() {
            for j in (0..then.len()).rev() {
                let paired = self.score(now.start + i, then.start + j).map_or(0.0, |score| score + best[i + 1][j + 1]);
                best[i][j] = paired.max(best[i + 1][j]).max(best[i][j + 1]);
            }
        }
        let mut pairs = Vec::new();
        let mut i = 0;
        let mut j = 0;
        while i < now.len() && j < then.len() {
            if best[i][j] == best[i + 1][j] {
                i += 1;
            } else if best[i][j] == best[i][j + 1] {
                j += 1;
            } else {
                pairs.push((now.start + i, then.start + j));
                i += 1;
                j += 1;
            }
        }
        pairs
    }

    fn around(&mut self, pairs: Vec<(usize, usize)>, mut now: Range<usize>, mut then: Range<usize>) {
        for (i, j) in pairs {
            self.unpaired(now.start..i, then.start..j);
            self.steps.push(AlignStep::Pair(i, j));
            now.start = i + 1;
            then.start = j + 1;
        }
        self.unpaired(now, then);
    }

    /// Old units go back after the new ones, but above any that uses what they assign, or that leaves the block.
    fn unpaired(&mut self, now: Range<usize>, then: Range<usize>) {
        let assigned: HashSet<&str> = self.then[then.clone()].iter().filter_map(|unit| unit.name.as_deref()).collect();
        let must_follow = |&i: &usize| {
            let unit = &self.now[i];
            matches!(unit.kind, UnitKind::Jump(_)) || words(&unit.text).any(|word| assigned.contains(word))
        };
        let split = now.clone().find(must_follow).unwrap_or(now.end);
        self.steps.extend((now.start..split).map(AlignStep::New));
        self.steps.extend(then.map(AlignStep::Gone));
        self.steps.extend((split..now.end).map(AlignStep::New));
    }
}

/// `None` for unrelated units. To pair those would take an innocent new unit back along with the loss of an old one.
fn likeness(now: &Unit, then: &Unit) -> Option<f64> {
    let shared = similarity(&now.text, &then.text);
    let starts_alike = first_word(&now.text) == first_word(&then.text);
    let is_alike = match (now.kind, then.kind) {
        (UnitKind::Frame, UnitKind::Frame) | (UnitKind::Comment, UnitKind::Comment) => {
            return Some(shared + SAME_PLACE);
        }
        (UnitKind::Definition, UnitKind::Definition) => {
            now.name == then.name || similarity(&now.contents, &then.contents) >= NEARLY_THE_SAME
        }
        (UnitKind::Import, UnitKind::Import) => {
            let has_list = now.text.contains(',') || then.text.contains(',');
            let ends_alike = now.text.split_whitespace().last() == then.text.split_whitespace().last();
            ends_alike || (has_list && shared > LOOK_ALIKE)
        }
        (UnitKind::Comment | UnitKind::Definition | UnitKind::Import, _)
        | (_, UnitKind::Comment | UnitKind::Definition | UnitKind::Import) => false,
        (UnitKind::Jump(one), UnitKind::Jump(other)) => one == other || shared > LOOK_ALIKE,
        (UnitKind::Compound, UnitKind::Compound) => {
            let has_same_header = now.text.lines().next() == then.text.lines().next();
            has_same_header || (starts_alike && shared >= LOOK_ALIKE)
        }
        (UnitKind::Compound, _) | (_, UnitKind::Compound) => starts_alike && shared > LOOK_ALIKE,
        _ => match (&now.name, &then.name) {
            (Some(one), Some(other)) => one == other || shared > NEARLY_THE_SAME,
            (None, None) => starts_alike || shared > LOOK_ALIKE,
            _ => shared > LOOK_ALIKE,
        },
    };
    if !is_alike {
        return None;
    }
    Some(shared + if now.kind == then.kind { SAME_PART } else { SAME_PLACE })
}

fn first_word(text: &str) -> Option<&str> {
    words(text).find(|word| !["self", "this", "await"].contains(word))
}

/// The parts of a compound statement that make up its first block.
pub(super) fn first_block(unit: &Unit) -> Range<usize> {
    let start = unit.parts.iter().take_while(|part| part.kind == UnitKind::Frame).count();
    start..start + unit.parts[start..].iter().take_while(|part| part.kind != UnitKind::Frame).count()
}

/// The units of one list that are still to be aligned.
struct Gap<'a> {
    units: &'a [Unit],
    range: Range<usize>,
    /// The list's units that have moved.
    moved: &'a HashSet<usize>,
}

/// Finds a compound statement of one side whose block holds units that stand free on the other.
fn find_wrap(wrapping: &Gap, other: &Gap) -> Option<(usize, Range<usize>)> {
    let Gap { units: outer, range: gap, moved } = wrapping;
    let Gap { units: free, range: free_gap, moved: free_moved } = other;
    for index in gap.clone().filter(|index| outer[*index].kind == UnitKind::Compound && !moved.contains(index)) {
        let wrapper = &outer[index];
        let block = &wrapper.parts[first_block(wrapper)];
        let best = |units: &[Unit], other: &Unit| {
            units.iter().map(|unit| similarity(&unit.text, &other.text)).fold(0.0, f64::max)
        };
        let is_inside = |other: &Unit| {
            let inside = best(block, other);
            other.is_statement() && inside > LOOK_ALIKE && inside > best(&outer[gap.clone()], other)
        };
        let (inside, outside): (Vec<usize>, Vec<usize>) = free_gap.clone().partition(|&at| is_inside(&free[at]));
        let (Some(&first), Some(&last)) = (inside.first(), inside.last()) else { continue };
        let has_partner = outside.iter().any(|&at| likeness(wrapper, &free[at]).is_some());
        let deep = block[0].indent();
        let shallow = free[first].indent();
        let can_shift = |unit: &Unit, from, to| reindent(&reindent(&unit.text, from, to), to, from) == unit.text;
        if !has_partner
            && !(first..=last).any(|at| free_moved.contains(&at))
            && block.iter().all(|unit| can_shift(unit, deep, shallow))
            && free[first..=last].iter().all(|unit| can_shift(unit, shallow, deep))
        {
            return Some((index, first..last + 1));
        }
    }
    None
}
