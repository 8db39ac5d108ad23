//! Runs every operator on a statement, and ranks what they offer.
//!
//! Invariant: the same input gives the same list, and no two candidates give the same text.

use std::collections::HashMap;

use redgreen_core::{Edit, TestError, Visit, apply_edits};
use redgreen_syntax::{Kind, Node, Source};

use crate::offers::{Addition, Offer, Offers};
use crate::operators::OPERATORS;
use crate::site::Site;
use crate::{Awaited, Vocabulary, twins};

/// The summed rate of the fixes that no operator writes. It also keeps a statement with few candidates from making
/// each of them look certain.
const UNREACHED: f64 = 8.0;
/// How strongly the project's habits move a rate.
const HABIT: f64 = 0.5;
/// What is left of the rate of an edit that takes away the only use of a variable.
const ORPHANING: f64 = 0.25;
const MOST_CANDIDATES: usize = 800;
/// Minified code has thousands of statements on a line.
const MOST_STATEMENTS: usize = 6;

/// What is known of the failure.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub errors: &'a [TestError],
    /// A few visits of the statement's first line in the failing run; may be empty.
    pub visits: &'a [Visit],
    pub vocabulary: &'a Vocabulary,
    /// Visits of that line in passing tests; may be empty.
    pub passing: &'a [Visit],
    /// The error that the test waits for, if it does.
    pub awaited: Option<&'a Awaited>,
    /// A number that turns the test green as the statement's result.
    pub wanted: Option<f64>,
}

impl<'a> Facts<'a> {
    pub fn new(errors: &'a [TestError], visits: &'a [Visit], vocabulary: &'a Vocabulary) -> Facts<'a> {
        Facts { errors, visits, vocabulary, passing: &[], awaited: None, wanted: None }
    }
}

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

/// The edits that might repair the statement at `line`, or supply one that is missing beside it.
pub fn propose(source: &Source, line: u32, facts: &Facts) -> Proposals {
    let (text, mut offers) = (source.text().as_str(), Offers::default());
    for statement in source.statement_nodes(line).into_iter().take(MOST_STATEMENTS) {
        let (site, first) = (Site::new(statement, line, facts), offers.all.len());
        for (name, operator) in OPERATORS {
            offers.operator = name;
            operator(&site, &mut offers);
        }
        for offer in &mut offers.all[first..] {
            if let ([edit], Some(_)) = (&offer.change.edits[..], offer.change.subject) {
                offer.rate *= (HABIT * facts.vocabulary.phrases.gain(text, edit)).exp();
                offer.rate *= if orphans_a_variable(&site, edit) { ORPHANING } else { 1.0 };
            }
        }
        twins::repeat(&site, first, &mut offers);
    }
    let before = offers.all.len();
    offers.all.retain(|offer| !nests_quotes(source, offer));
    let pruned = offers.pruned + (before - offers.all.len()) as u64;

    let mut merged = merge(text, offers.all);
    let total = UNREACHED + merged.iter().map(|offer| offer.rate).sum::<f64>();
    merged.sort_by(|a, b| b.rate.total_cmp(&a.rate));
    let candidate = |Offer { operator, rate, change }| Candidate {
        edits: change.edits,
        operator,
        title: change.title,
        likelihood: rate / total,
        silences: change.silences,
        adds: change.adds,
        is_pair: false,
    };
    Proposals { candidates: merged.into_iter().take(MOST_CANDIDATES).map(candidate).collect(), pruned }
}

/// A variable was hardly declared for nothing.
fn orphans_a_variable(site: &Site, edit: &Edit) -> bool {
    let is_lost = |name: &&Node| {
        edit.range.start <= name.start() && name.end() <= edit.range.end && !edit.text.contains(name.text())
    };
    let mut lost = site.values.iter().filter(|node| node.is(Kind::Name)).filter(is_lost);
    lost.any(|name| site.term(name.text()).is_some_and(|term| term.is_local && term.reads == 1))
}

/// Older Pythons allow neither the string's own quote nor a backslash inside an interpolation.
fn nests_quotes(source: &Source, offer: &Offer) -> bool {
    let subject = offer.change.subject.filter(|_| !source.language().rules.braces).map(|id| source.node(id));
    let string = subject.and_then(|node| node.enclosing(Kind::Interpolation)?.enclosing(Kind::String));
    let quote = string.and_then(|string| string.text().chars().next_back());
    quote.is_some_and(|quote| offer.change.edits.iter().any(|edit| edit.text.contains([quote, '\\'])))
}

/// Joins the offers that give the same text: their rates add up, and the likeliest one names the result.
fn merge(text: &str, mut offers: Vec<Offer>) -> Vec<Offer> {
    offers.sort_by(|a, b| b.rate.total_cmp(&a.rate));
    let (mut places, mut merged) = (HashMap::new(), Vec::<Offer>::new());
    for offer in offers {
        let Some(key) = difference(text, &offer.change.edits) else { continue };
        let place = *places.entry(key).or_insert(merged.len());
        match merged.get_mut(place) {
            Some(first) => {
                first.rate += offer.rate;
                first.change.silences |= offer.change.silences;
            }
            None => merged.push(offer),
        }
    }
    merged
}

/// What edits do, in a form that does not depend on how they do it: the length of the unchanged start, that of the
/// unchanged end, and what lies between. `None` if they change nothing or cannot be applied.
fn difference(text: &str, edits: &[Edit]) -> Option<(usize, usize, Vec<u8>)> {
    let start = edits.iter().map(|edit| edit.range.start).min()?;
    let end = edits.iter().map(|edit| edit.range.end).max()?;
    let shifted = edits.iter().map(|edit| Edit::new(edit.range.start - start..edit.range.end - start, &edit.text));
    let middle = apply_edits(text.get(start..end)?, &shifted.collect::<Vec<_>>())?;
    if middle == text[start..end] {
        return None;
    }
    let (old, length) = (text.as_bytes(), text.len() - (end - start) + middle.len());
    let new = |at: usize| match at.checked_sub(start) {
        Some(inside) if inside < middle.len() => middle.as_bytes()[inside],
        Some(inside) => old[end + inside - middle.len()],
        None => old[at],
    };
    let shorter = length.min(old.len());
    let head = (start..shorter).find(|&at| new(at) != old[at]).unwrap_or(shorter);
    let differs = |&back: &usize| new(length - 1 - back) != old[old.len() - 1 - back];
    let tail = (old.len() - end..shorter - head).find(differs).unwrap_or(shorter - head);
    Some((head, tail, (head..length - tail).map(new).collect()))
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
