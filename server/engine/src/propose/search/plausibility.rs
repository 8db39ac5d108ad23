//! Which survivors are likely enough to be offered. Among thousands of candidates, some pass by accident.

use redgreen_repair::{Addition, Candidate};

use super::group::{GroupSearch, Survivor};

/// The least score that is offered: as a rule, and where an accident is likelier.
const LEAST_SCORE: f64 = 0.00045;
const LEAST_DOUBTFUL_SCORE: f64 = 0.003;
/// A new condition can single out the failing test, and then no passing test says anything about it. It must be this
/// likely in itself.
const CONDITION_FLOOR: f64 = 0.015;

/// So many failing tests are rarely all turned green by accident.
const MANY_FAILURES: usize = 3;

/// The changes that have passed and were not believed.
pub(super) enum Doubts {
    None,
    /// Conditions that only single out a test come in numbers, so one without any rival may be meant after all.
    Sole(Survivor),
    Others,
}

pub(super) fn is_fitted(candidate: &Candidate) -> bool {
    candidate.adds == Addition::Condition && candidate.likelihood < CONDITION_FLOOR
}

impl GroupSearch {
    pub fn believes(&self, survivor: &Survivor) -> bool {
        if survivor.mends >= MANY_FAILURES && survivor.candidate.adds == Addition::Nothing {
            return true;
        }
        let is_unchecked = self.unchecked_by_tests.contains(&survivor.site);
        let is_doubtful = is_unchecked || !survivor.whole || survivor.candidate.adds != Addition::Nothing;
        let least = if is_doubtful { LEAST_DOUBTFUL_SCORE } else { LEAST_SCORE };
        !self.is_arbitrary(survivor) && !is_fitted(&survivor.candidate) && self.score(survivor) >= least
    }

    /// Where the tests accept any way through a line, they say nothing for a change that sends them all another way.
    fn is_arbitrary(&self, survivor: &Survivor) -> bool {
        self.unchecked_by_tests.contains(&survivor.site) && survivor.changed_trace_share == Some(1.0)
    }

    /// Withholds a change that has passed. It comes as a survivor if it has been weighed in full.
    pub fn doubt(&mut self, survivor: Option<Survivor>) {
        let is_hopeful = |it: &Survivor| it.whole && is_fitted(&it.candidate) && !it.comparison.crashes();
        let survivor = survivor.filter(|it| is_hopeful(it) && !self.is_arbitrary(it));
        self.withheld += 1;
        self.doubts = match (&self.doubts, survivor) {
            (Doubts::None, Some(survivor)) => Doubts::Sole(survivor),
            _ => Doubts::Others,
        };
    }

    /// At the end of a search, takes a condition that has stayed without a rival.
    pub fn settle(&mut self) {
        if let (Doubts::Sole(survivor), true) = (&self.doubts, self.survivors.is_empty()) {
            self.survivors.push(survivor.clone());
            (self.withheld, self.doubts) = (self.withheld - 1, Doubts::Others);
        }
    }
}
