//! Decides whether a run has shown that the reported bug is not there. That answer may close a true bug, so it takes
//! positive evidence, and whatever falls short of it is a question.

use crate::assess::Assessment;
use crate::claim::ExpectedOrActual::{Actual, Expected};
use crate::claim::{Claim, Claimed};
use crate::observation::Observation;
use crate::resolve::ResolvedReport;

/// What a run says against a report.
#[derive(Clone, Copy)]
pub(super) enum Counter {
    /// The step meets this expectation.
    Meets(usize),
    /// The step does not give the wrong result of this claim.
    Lacks(usize),
}

impl ResolvedReport {
    pub(super) fn is_refuted(
        &self,
        assessment: &Assessment,
        counter: Counter,
        all: &[Assessment],
        observation: &Observation,
    ) -> bool {
        if !self.has_run_cleanly(all, observation) {
            return false;
        }
        match counter {
            Counter::Meets(claim) => self.is_plainly_right(assessment, &self.claims[claim], all),
            Counter::Lacks(claim) => self.is_plainly_not_wrong(assessment, claim, all, observation),
        }
    }

    /// All of the report's code has run, some of it in the project, and no part of it went wrong.
    fn has_run_cleanly(&self, all: &[Assessment], observation: &Observation) -> bool {
        let steps = &self.script.steps;
        let is_unused = |index: usize| {
            let is_used = |name: &String| steps[index + 1..].iter().any(|later| later.uses.contains(name));
            steps[index].is_definition && !steps[index].defines.iter().any(is_used)
        };
        let goes_wrong = |it: &Assessment| {
            let is_met = it.met.is_some() || self.met_untied(it).is_some();
            let has_expectation = !self.results(Some(it.step), Expected).is_empty();
            !is_met && (it.seen.error.is_some() || has_expectation || (it.is_called_wrong && it.differs.is_none()))
        };
        !observation.reached.is_empty()
            && all.len() == steps.len()
            && !(0..steps.len()).any(is_unused)
            && !all.iter().any(goes_wrong)
    }

    fn is_plainly_right(&self, assessment: &Assessment, expectation: &Claim, all: &[Assessment]) -> bool {
        if self.confirmed_actual(assessment).is_some() || assessment.is_called_right {
            return false;
        }
        if assessment.differs.is_some() {
            return true;
        }
        // Without a wrong result beside it, a right one may be the report's example of what works.
        let complaints = self.results(None, Actual);
        if complaints.is_empty() {
            return expectation.asserted;
        }
        let is_its_result = |&index: &usize| {
            let is_same_kind = assessment.seen.evaluated(index).is_some_and(|it| it.class == assessment.seen.class);
            is_same_kind || self.claims[index].is_named_error()
        };
        self.is_only_result(assessment, all) && complaints.iter().any(is_its_result)
    }

    fn is_plainly_not_wrong(
        &self,
        assessment: &Assessment,
        index: usize,
        all: &[Assessment],
        observation: &Observation,
    ) -> bool {
        // A third result may be the same bug in another form.
        if self.claims.iter().any(|claim| claim.side == Expected && claim.is_result()) {
            return false;
        }
        let claim = &self.claims[index];
        let is_about_step = claim.step.is_some() || self.is_only_result(assessment, all);
        match &claim.what {
            Claimed::Error(_) if claim.is_named_error() => match &self.trace {
                Some(trace) => observation.reached.contains(&trace.file),
                None => is_about_step,
            },
            Claimed::Value(_) => {
                is_about_step && assessment.seen.evaluated(index).is_some_and(|it| it.class == assessment.seen.class)
            }
            _ => false,
        }
    }

    /// Whether no other step could be the one that the report's words are about.
    fn is_only_result(&self, assessment: &Assessment, all: &[Assessment]) -> bool {
        let sources = self.script.sources_of(assessment.step);
        all.iter().all(|other| sources.contains(&other.step) || !self.script.steps[other.step].is_shown())
    }
}
