//! A change that has passed its trials, with what speaks for it and against it.

use std::collections::{BTreeSet, HashSet};

use redgreen_core::{Patch, Signal, TestId};
use redgreen_repair::Addition;
use redgreen_runners::Run;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// It takes the code back to what it was, or carries a rename through.
    Known,
    /// A model has written it, or an earlier job has proven it.
    Written,
    Search {
        operator: &'static str,
    },
    /// An edit of another contender's new code.
    Mutant,
}

#[derive(Clone, Debug)]
pub(crate) struct Contender {
    pub title: String,
    pub patch: Patch,
    pub origin: Origin,
    pub adds: Addition,
    /// How many tokens longer it makes the code.
    pub growth: usize,
    /// Orders the contenders, and says which are too far-fetched to be rivals. It decides nothing else.
    pub score: f64,
    /// The failing tests that it turns green.
    pub mended: BTreeSet<TestId>,
    /// How many those are, with the cases of one test counted once.
    pub mends: usize,
    /// How many of the user's answers it gives, where the old code does not.
    pub confirmations: usize,
    /// The signals that the calls of those answers show.
    pub accepted: BTreeSet<Signal>,
    /// How many candidates had missed when it was found.
    pub misses_before: u64,
    /// Deletions of its statement, and constants for its condition, that pass the tests too.
    pub switched_off: Vec<Patch>,
    pub doubts: Vec<Doubt>,
}

#[derive(Clone, Debug)]
pub(crate) struct Doubt {
    pub signal: Signal,
    /// One sentence for a person.
    pub text: String,
    /// No answer could make the change right.
    pub rules_out: bool,
    /// The replayed inputs that show it.
    pub(super) rows: Vec<usize>,
}

impl Doubt {
    pub fn new(signal: Signal, text: impl Into<String>) -> Doubt {
        Doubt { signal, text: text.into(), rules_out: false, rows: Vec::new() }
    }

    pub(super) fn ruling_out(self) -> Doubt {
        Doubt { rules_out: true, ..self }
    }

    pub(super) fn shown_by(self, rows: Vec<usize>) -> Doubt {
        Doubt { rows, ..self }
    }
}

impl Contender {
    pub fn new(title: String, patch: Patch, origin: Origin, mended: BTreeSet<TestId>, run: &Run) -> Contender {
        // The cases of one test are declared on one line, whatever their names.
        let declarations: HashSet<_> = mended
            .iter()
            .map(|id| (id.file(), run.results.get(id).and_then(|test| test.line).ok_or(id.family())))
            .collect();
        Contender {
            title,
            patch,
            origin,
            adds: Addition::Nothing,
            growth: 0,
            score: 1.0,
            mends: declarations.len(),
            mended,
            confirmations: 0,
            accepted: BTreeSet::new(),
            misses_before: 0,
            switched_off: Vec::new(),
            doubts: Vec::new(),
        }
    }

    pub fn is_ruled_out(&self) -> bool {
        self.doubts.iter().any(|doubt| doubt.rules_out)
    }

    /// The weightiest of the doubts that stand against it.
    pub fn chief_doubt(&self) -> Option<&Doubt> {
        self.standing_doubts().into_iter().next()
    }

    /// The weightiest first.
    pub fn standing_doubts(&self) -> Vec<&Doubt> {
        let mut doubts: Vec<&Doubt> = self.doubts.iter().filter(|doubt| super::decide::stands(doubt, self)).collect();
        doubts.sort_by_key(|doubt| doubt.signal);
        doubts
    }
}
