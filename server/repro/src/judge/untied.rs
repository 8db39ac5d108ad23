//! Finds the step that an expectation is about, where it stands in prose that names no step.

use lazy_regex::regex;

use crate::assess::Assessment;
use crate::claim::Claim;
use crate::claim::ExpectedOrActual::{Actual, Expected};
use crate::compare::{Fit, resembles};
use crate::draft::Finding;
use crate::resolve::ResolvedReport;
use crate::script::Origin;

// The points that each sign gives a step.
const CALLED_WRONG: usize = 6;
const SHOWS_A_COMPLAINT: usize = 5;
const SHOWS_THE_FIRST_COMPLAINT: usize = 1;
const PER_HINT: usize = 2;
const IS_SHOWN: usize = 2;
const HAS_REPORTED_VALUE: usize = 2;

const MAX_HINTS: usize = 3;

impl ResolvedReport {
    pub(super) fn untied_finding(&self, assessments: &[Assessment]) -> Option<Finding> {
        let mut expectations = self.results(None, Expected);
        let complaints = self.results(None, Actual);
        let first = expectations.first().map(|&index| &self.claims[index]);
        let likeliest = assessments
            .iter()
            .filter(|it| self.may_be_meant(it, first))
            .max_by_key(|it| (self.points(it, first, &complaints), self.precedence(it.step)))?;
        let is_refuted = likeliest.wrong.is_none()
            && (complaints.iter().any(|&index| !self.claims[index].is_unnamed_error())
                || assessments.iter().any(|it| it.differs.is_some() || self.met_untied(it).is_some()));
        if is_refuted || self.met_untied(likeliest).is_some() {
            return None;
        }
        expectations.retain(|&index| self.is_about_result(&self.claims[index], likeliest));
        self.credible_finding(likeliest, &expectations, None)
    }

    /// The claims on a step that are not expectations.
    fn reported_of(&self, step: usize) -> impl Iterator<Item = &Claim> {
        self.claims_on(step).filter(|claim| claim.side != Expected)
    }

    fn may_be_meant(&self, assessment: &Assessment, expectation: Option<&Claim>) -> bool {
        let step = assessment.step;
        let is_example_of_it =
            expectation.is_some_and(|expected| self.reported_of(step).any(|claim| is_same_result(claim, expected)));
        let has_result = self.script.steps[step].value.is_some() || assessment.seen.error.is_some();
        has_result && !is_example_of_it && !assessment.is_called_right && assessment.met.is_none()
    }

    fn points(&self, assessment: &Assessment, expectation: Option<&Claim>, complaints: &[usize]) -> usize {
        let step = &self.script.steps[assessment.step];
        let reported = self.reported_of(assessment.step).next().and_then(Claim::value);
        // What the report shows decides where it can, since that is the same before and after a fix.
        let complaint = complaints.iter().position(|&index| match (reported, self.claims[index].value()) {
            (Some(shown), Some(quoted)) => resembles(quoted, shown),
            _ => self.fit(index, &assessment.seen) > Fit::No,
        });
        let reports_error = self.reported_of(assessment.step).any(|claim| claim.error().is_some());
        let hints = expectation.map_or(0, |claim| claim.hints.iter().filter(|&&it| it == assessment.step).count());
        CALLED_WRONG * usize::from(assessment.is_called_wrong)
            + SHOWS_A_COMPLAINT * usize::from(reports_error || complaint.is_some())
            + SHOWS_THE_FIRST_COMPLAINT * usize::from(complaint == Some(0))
            + PER_HINT * hints.min(MAX_HINTS)
            + IS_SHOWN * usize::from(step.is_shown())
            + HAS_REPORTED_VALUE * usize::from(reported.is_some())
            + step.origin as usize
    }

    /// Among equals, the last step of a snippet wins, or else the first call in prose.
    fn precedence(&self, step: usize) -> isize {
        if self.script.steps[step].origin == Origin::Snippet { step as isize } else { -(step as isize) }
    }

    /// A bare call that raises may be made for its effect, so an expected value has to be called its result.
    fn is_about_result(&self, claim: &Claim, assessment: &Assessment) -> bool {
        let step = &self.script.steps[assessment.step];
        step.is_shown()
            || !step.code.is_empty()
            || claim.error().is_some()
            || assessment.seen.error.is_none()
            || regex!(r"(?i)return|give|result|get|output|yield").is_match(&claim.quote.text)
    }
}

fn is_same_result(one: &Claim, other: &Claim) -> bool {
    match (one.error(), other.error()) {
        (Some(one), Some(other)) => one.name() == other.name(),
        _ => one.what == other.what,
    }
}
