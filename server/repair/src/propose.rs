//! Runs every operator on a statement, and ranks their changes.
//!
//! Invariant: the same input gives the same list, and no two candidates give the same text.

use std::collections::HashMap;

use redgreen_core::{Edit, apply_edits};
use redgreen_syntax::{Kind, Source};

use crate::candidates::{Addition, Candidates, Change, RatedChange};
use crate::facts::Facts;
use crate::operators::{OPERATORS, duplicates};
use crate::site::Site;

/// The summed rate of the fixes that no operator writes. It also keeps a statement with few candidates from making
/// each of them look certain.
const UNREACHED_RATE: f64 = 8.0;
/// How strongly a rate follows how usual the new code is in the project.
const USUALNESS_STRENGTH: f64 = 0.5;
/// What is left of the rate of an edit that takes away the only use of a variable.
const ORPHANING_FACTOR: f64 = 0.25;
const MOST_CANDIDATES: usize = 800;
/// Minified code has thousands of statements on a line.
const MOST_STATEMENTS: usize = 6;

#[derive(Clone, Debug, Default)]
pub struct Proposals {
    /// Best first.
    pub candidates: Vec<Candidate>,
    /// How many more were ruled out without a trial.
    pub pruned: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub edits: Vec<Edit>,
    pub operator: &'static str,
    pub title: String,
    /// An estimate of the chance that this is the fix, if the statement is the fault.
    pub likelihood: f64,
    /// It only deletes behaviour, makes a condition constant or swallows an error: evidence, but no fix to offer.
    pub silences: bool,
    pub adds: Addition,
    /// It is made of two candidates, of which neither is enough.
    pub is_pair: bool,
}

impl Candidate {
    /// How many tokens it adds to the code, beyond those that it removes. Brackets, commas and negations do not count.
    pub fn growth(&self, source: &Source) -> usize {
        let size = |source: &Source| {
            source.root().tokens().filter(|token| !["(", ")", ",", "not", "!"].contains(token)).count()
        };
        let after = apply_edits(source.text().as_str(), &self.edits).and_then(|text| source.language().parse(&text));
        after.map_or(0, |after| size(&after).saturating_sub(size(source)))
    }

    /// It only adds or widens a handler that does nothing.
    pub fn swallows_error(&self) -> bool {
        self.silences && self.operator == "exception"
    }
}

/// The edits that might repair the statement at `line`, or supply one that is missing beside it.
pub fn propose(source: &Source, line: u32, facts: &Facts) -> Proposals {
    let mut candidates = Candidates::default();
    for statement in source.statement_nodes(line).into_iter().take(MOST_STATEMENTS) {
        run_operators(&Site::new(statement, line, facts), &mut candidates);
    }
    let count = candidates.all.len();
    candidates.all.retain(|rated| !nests_quotes(source, &rated.change));
    let pruned = candidates.pruned + (count - candidates.all.len()) as u64;
    Proposals { candidates: rank(merge(source.text().as_str(), candidates.all)), pruned }
}

fn run_operators(site: &Site, candidates: &mut Candidates) {
    let first = candidates.all.len();
    for (name, operator) in OPERATORS {
        candidates.operator = name;
        operator(site, candidates);
    }
    for rated in &mut candidates.all[first..] {
        if let [edit] = &rated.change.edits[..]
            && rated.change.subject.is_some()
        {
            let gain = site.facts.vocabulary.ngrams.gain(site.source.text().as_str(), edit);
            rated.rate *= (USUALNESS_STRENGTH * gain).exp();
            if orphans_a_variable(site, edit) {
                rated.rate *= ORPHANING_FACTOR;
            }
        }
    }
    duplicates::repeat(site, first, candidates);
}

/// A variable was hardly declared for nothing.
fn orphans_a_variable(site: &Site, edit: &Edit) -> bool {
    site.values.iter().filter(|node| node.is(Kind::Name)).any(|name| {
        let is_replaced = edit.range.start <= name.start() && name.end() <= edit.range.end;
        is_replaced
            && !edit.text.contains(name.text())
            && site.term(name.text()).is_some_and(|term| term.is_local && term.reads == 1)
    })
}

/// Whether it puts a string's own quote or a backslash in a placeholder, where older Pythons allow neither.
fn nests_quotes(source: &Source, change: &Change) -> bool {
    if source.language().idioms.interpolation.as_ref().is_none_or(|strings| strings.nests_quotes) {
        return false;
    }
    let Some(subject) = change.subject else { return false };
    let Some(placeholder) = source.node(subject).enclosing(Kind::Interpolation) else { return false };
    let Some(string) = placeholder.enclosing(Kind::String) else { return false };
    let Some(quote) = string.text().chars().next_back() else { return false };
    change.edits.iter().any(|edit| edit.text.contains([quote, '\\']))
}

/// Joins the changes that give the same text: their rates add up, and the likeliest one names the result.
fn merge(text: &str, mut changes: Vec<RatedChange>) -> Vec<RatedChange> {
    changes.sort_by(|a, b| b.rate.total_cmp(&a.rate));
    let mut places = HashMap::new();
    let mut merged: Vec<RatedChange> = Vec::new();
    for rated in changes {
        let Some(key) = difference(text, &rated.change.edits) else { continue };
        let place = *places.entry(key).or_insert(merged.len());
        match merged.get_mut(place) {
            Some(first) => {
                first.rate += rated.rate;
                first.change.silences |= rated.change.silences;
            }
            None => merged.push(rated),
        }
    }
    merged
}

/// Scales rates into likelihoods, and keeps the best.
fn rank(mut changes: Vec<RatedChange>) -> Vec<Candidate> {
    let total = UNREACHED_RATE + changes.iter().map(|rated| rated.rate).sum::<f64>();
    changes.sort_by(|a, b| b.rate.total_cmp(&a.rate));
    changes
        .into_iter()
        .take(MOST_CANDIDATES)
        .map(|rated| Candidate {
            edits: rated.change.edits,
            operator: rated.operator,
            title: rated.change.title,
            likelihood: rated.rate / total,
            silences: rated.change.silences,
            adds: rated.change.adds,
            is_pair: false,
        })
        .collect()
}

/// What edits do to a text, in a form that does not depend on how they do it.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Difference {
    /// The lengths of the unchanged start and of the unchanged end.
    head: usize,
    tail: usize,
    /// What lies between them afterwards.
    middle: Vec<u8>,
}

/// `None` if the edits change nothing or cannot be applied. The whole new text is never built.
fn difference(text: &str, edits: &[Edit]) -> Option<Difference> {
    let start = edits.iter().map(|edit| edit.range.start).min()?;
    let end = edits.iter().map(|edit| edit.range.end).max()?;
    let shifted: Vec<Edit> =
        edits.iter().map(|edit| Edit::new(edit.range.start - start..edit.range.end - start, &edit.text)).collect();
    let edited = apply_edits(text.get(start..end)?, &shifted)?;
    if edited == text[start..end] {
        return None;
    }
    let old = text.as_bytes();
    let new_length = text.len() - (end - start) + edited.len();
    let new_byte = |at: usize| match at.checked_sub(start) {
        Some(inside) if inside < edited.len() => edited.as_bytes()[inside],
        Some(inside) => old[end + inside - edited.len()],
        None => old[at],
    };
    let shorter = new_length.min(old.len());
    let head = (start..shorter).find(|&at| new_byte(at) != old[at]).unwrap_or(shorter);
    let tail = (old.len() - end..shorter - head)
        .find(|&back| new_byte(new_length - 1 - back) != old[old.len() - 1 - back])
        .unwrap_or(shorter - head);
    Some(Difference { head, tail, middle: (head..new_length - tail).map(new_byte).collect() })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(2000))]

        #[test]
        fn edits_differ_when_their_results_do(text in "[ab]{6}", edits in [(0..5usize, 0..3usize, "[ab]{0,2}"), (0..5usize, 0..3usize, "[ab]{0,2}")]) {
            let [one, other] = edits.map(|(at, length, new)| [Edit::new(at..at + length, new)]);
            prop_assert_eq!(difference(&text, &one) == difference(&text, &other), apply_edits(&text, &one) == apply_edits(&text, &other));
        }
    }
}
