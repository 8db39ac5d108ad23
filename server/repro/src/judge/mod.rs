//! Settles which step shows the bug, and what it should give.
//!
//! Invariant: a run only confirms what the words say. It never turns a value that the report calls right into the
//! wrong one, so code that has been fixed is not taken for broken.

mod reason;
mod refutation;
mod untied;

use lazy_regex::regex;
use redgreen_core::{Note, NoteKind, TestError};

use crate::assess::Assessment;
use crate::claim::ExpectedOrActual::{Actual, Expected, Unknown};
use crate::claim::{Claim, Claimed};
use crate::compare::{Check, Fit, View};
use crate::draft::{Draft, Finding};
use crate::no_test::NoTest;
use crate::observation::{Observation, Shape};
use crate::resolve::ResolvedReport;
use crate::script::Shown;

const MAX_FINDINGS: usize = 4;
const MAX_GUARDS: usize = 3;

impl ResolvedReport {
    /// Without an observation, the code is taken to give what the report says that it gives.
    pub fn judge(&self, observation: Option<Observation>) -> Result<Draft<'_>, NoTest> {
        let was_run = observation.is_some();
        let observation = match observation {
            Some(observation) if observation.steps.len() == self.script.steps.len() => observation,
            _ => self.as_reported(),
        };
        let mut assessments = Vec::new();
        for (step, seen) in observation.steps.iter().enumerate() {
            let has_result = !seen.skipped || self.blocker(step, &observation).is_some();
            if has_result && self.obstacle(step, &observation).is_none() {
                assessments.push(self.assess(step, &observation));
            }
        }
        let mut notes = Vec::new();
        let findings = self.findings(&assessments, &mut notes);
        if findings.is_empty() {
            return Err(self.why_no_test(&assessments, &observation, was_run));
        }
        let others = assessments.iter().filter(|it| findings.iter().all(|finding| finding.step != it.step));
        let guards = others.filter_map(|assessment| self.guard(assessment)).take(MAX_GUARDS).collect();
        Ok(Draft::new(self, observation, findings, guards, notes))
    }

    /// The tests that should fail today.
    fn findings(&self, assessments: &[Assessment], notes: &mut Vec<Note>) -> Vec<Finding> {
        let looks_fixed =
            assessments.iter().any(|it| it.differs.is_some() && (it.met.is_some() || self.met_untied(it).is_some()));
        let tied = assessments.iter().filter_map(|assessment| self.tied_finding(assessment));
        let (mut findings, mut unconfirmed): (Vec<Finding>, Vec<Finding>) = tied.partition(|it| it.wrong.is_some());
        if !looks_fixed {
            if findings.is_empty() {
                let inferred = self
                    .untied_finding(assessments)
                    .or_else(|| self.unwanted_error(assessments))
                    .or_else(|| self.opposite_boolean(assessments, notes))
                    .or_else(|| self.absent_result(assessments));
                findings.extend(inferred);
            }
            if findings.iter().any(|finding| finding.wrong.is_some()) {
                // An assertion needs no report of the wrong value beside it.
                unconfirmed.retain(|finding| finding.expected.is_some_and(|claim| self.claims[claim].asserted));
                findings.extend(unconfirmed);
            } else if !unconfirmed.is_empty() {
                findings = unconfirmed;
            }
        }
        // Prose often repeats the snippet's call in other words.
        let origin = |finding: &Finding| self.script.steps[finding.step].origin;
        let most_trusted = findings.iter().map(origin).max();
        findings.retain(|finding| Some(origin(finding)) == most_trusted);
        findings.dedup_by_key(|finding| finding.step);
        findings.truncate(MAX_FINDINGS);
        findings
    }

    /// For a step that the report gives an expectation of its own.
    fn tied_finding(&self, assessment: &Assessment) -> Option<Finding> {
        let step = assessment.step;
        if assessment.met.is_some() || assessment.differs.is_some() {
            return None;
        }
        if assessment.is_called_right && !self.claims_on(step).any(|claim| claim.asserted) {
            return None;
        }
        self.credible_finding(assessment, &self.results(Some(step), Expected), Some(step))
    }

    /// From one of `expectations`, or else from a value of unknown side that is tied to `step`.
    fn credible_finding(
        &self,
        assessment: &Assessment,
        expectations: &[usize],
        step: Option<usize>,
    ) -> Option<Finding> {
        let finding = self
            .best_finding(assessment, expectations)
            .or_else(|| self.best_finding(assessment, &self.implied_expectations(assessment, step)))?;
        if self.is_credible(&finding, assessment) { Some(finding) } else { None }
    }

    /// From the best of the `expectations` that the step does not meet and can be held to.
    fn best_finding(&self, assessment: &Assessment, expectations: &[usize]) -> Option<Finding> {
        let Assessment { step, source, ref seen, wrong, least_fit, .. } = *assessment;
        let mut checks = Vec::new();
        for &index in expectations {
            let is_unmet = self.fit(index, seen) < least_fit || self.claims[index].is_unnamed_error();
            if is_unmet
                && !self.is_part_of_error(index, assessment)
                && let Some(check) = self.check(index, step, seen, wrong)
            {
                checks.push((index, check));
            }
        }
        let (expected, check) = checks.into_iter().min_by_key(|(index, check)| {
            (self.may_be_about_caller(*index), self.vagueness(*index, check, assessment))
        })?;
        let step = if matches!(check, Check::Raises(_) | Check::RaisesOther(_)) { source } else { step };
        Some(Finding { step, check, expected: Some(expected), wrong, raises: seen.error_kind().map(str::to_owned) })
    }

    /// "Too many values (expected 2)" is what the error says, and not what the reporter wants.
    fn is_part_of_error(&self, index: usize, assessment: &Assessment) -> bool {
        let claim = &self.claims[index];
        let Some((value, raised)) = claim.value().zip(assessment.seen.error.as_ref()) else { return false };
        let Some((before, _)) = raised.message.split_once(value) else { return false };
        let Some(word) = before.split_whitespace().last() else { return false };
        !claim.asserted && claim.quote.text.contains(&format!("{word} {value}"))
    }

    /// "500 instead of 400" may be about the reporter's own program; "expected" is about this one.
    fn may_be_about_caller(&self, index: usize) -> bool {
        let words = &self.claims[index].quote.text;
        words.contains("instead of") && !regex!(r"(?i)expect|should|must").is_match(words)
    }

    /// The lower, the more exactly a check states the expectation.
    fn vagueness(&self, index: usize, check: &Check, assessment: &Assessment) -> u8 {
        match check {
            Check::Equals(..) if self.is_same_kind(index, assessment) => 0,
            Check::Raises(_) if self.claims[index].is_named_error() => 0,
            Check::Equals(..) => 1,
            _ => 2,
        }
    }

    /// Whether a value is of the kind that the step gives.
    fn is_same_kind(&self, index: usize, assessment: &Assessment) -> bool {
        let claim = &self.claims[index];
        let seen = &assessment.seen;
        if claim.asserted || claim.error().is_some() {
            return true;
        }
        if let Some(value) = seen.evaluated(index) {
            let are_numbers = value.shape.is_number() && seen.shape.is_number();
            return value.class == seen.class || are_numbers || seen.shape.is_nothing();
        }
        seen.shape == Shape::Text
            && self.script.steps[assessment.step].shown == Shown::Printed
            && matches!(claim.what, Claimed::Value(_))
    }

    /// A value of unknown side is the expectation once the report's wrong value is borne out.
    fn implied_expectations(&self, assessment: &Assessment, step: Option<usize>) -> Vec<usize> {
        if self.confirmed_actual(assessment).is_none() {
            return Vec::new();
        }
        let mut values = self.results(step, Unknown);
        values.retain(|&it| matches!(self.claims[it].what, Claimed::Value(_)) && self.is_same_kind(it, assessment));
        values
    }

    /// Where nothing confirms today's result, the expectation has to be beyond doubt.
    fn is_credible(&self, finding: &Finding, assessment: &Assessment) -> bool {
        if finding.wrong.is_some() {
            return true;
        }
        if let Some(kind) = &finding.raises {
            let reports_other_error = self.claims.iter().any(|claim| claim.side == Actual && claim.is_named_error());
            if kind == TestError::TIMEOUT || reports_other_error {
                return false;
            }
        }
        finding.expected.is_some_and(|claim| self.is_same_kind(claim, assessment))
    }

    /// The reported error, with no word on what should happen instead.
    fn unwanted_error(&self, assessments: &[Assessment]) -> Option<Finding> {
        // Beside a call that is called wrong, another one's error is the example of what is right.
        let has_suspect = assessments.iter().any(|it| it.is_called_wrong);
        // "It raises, which is fine" may be said of any of the calls.
        let untied = || self.claims.iter().filter(|claim| claim.step.is_none());
        let is_approved = |error: &Claim| untied().any(|it| it.what == Claimed::Fine && it.quote == error.quote);
        if !has_suspect && untied().any(|claim| claim.error().is_some() && is_approved(claim)) {
            return None;
        }
        let failed = assessments.iter().filter(|it| it.is_called_wrong || !has_suspect).find(|it| {
            let is_reported = it.seen.error.is_some() && it.wrong.is_some();
            is_reported && !it.is_called_right && it.met.is_none() && self.met_untied(it).is_none()
        })?;
        let raises = failed.seen.error_kind().map(str::to_owned);
        Some(Finding { step: failed.source, check: Check::Runs, expected: None, wrong: failed.wrong, raises })
    }

    /// To call one truth value wrong is to ask for the other.
    fn opposite_boolean(&self, assessments: &[Assessment], notes: &mut Vec<Note>) -> Option<Finding> {
        let shows_one_result = self.script.steps.iter().filter(|step| step.is_shown()).count() == 1;
        let complains = self.claims.iter().any(|claim| claim.what == Claimed::Wrong)
            || regex!(r"(?i)(?-u:\b)(should|expect)").is_match(&self.text);
        for assessment in assessments.iter().filter(|it| it.seen.shape == Shape::Bool && it.met.is_none()) {
            let Some(wrong) = self.confirmed_actual(assessment) else { continue };
            let is_only_suspect = shows_one_result && complains && !assessment.is_called_right;
            let is_blamed = assessment.is_called_wrong || (is_only_suspect && self.met_untied(assessment).is_none());
            if !is_blamed {
                continue;
            }
            let Assessment { step, ref seen, .. } = *assessment;
            let opposite = self.dialect.boolean(!seen.truthy);
            let subject = self.script.steps[step].brief();
            let text = format!("{subject} should give `{opposite}`, since the report calls `{}` wrong.", seen.repr);
            notes.push(self.claims[wrong].quote.note(NoteKind::Assumption, &text));
            let check = Check::Equals(View::Itself, opposite.to_owned());
            return Some(Finding { step, check, expected: None, wrong: Some(wrong), raises: None });
        }
        None
    }

    /// Nothing came back, and the report asks for a result without spelling it out.
    fn absent_result(&self, assessments: &[Assessment]) -> Option<Finding> {
        let asks_for_result = regex!(
            r"(?i)(?-u:\b)(expect(ed)?|should (give|return|get|be)) an? (result|match|object|instance)(?-u:\b)|should match(?-u:\b)"
        );
        let empty = assessments.iter().find(|it| {
            let is_reported = self.confirmed_actual(it).is_some_and(|claim| self.claims[claim].step == Some(it.step));
            is_reported && it.seen.shape == Shape::None && !it.is_called_right && it.met.is_none()
        })?;
        let nothing = &self.claims[empty.wrong?].what;
        let expects_nothing = self.claims.iter().any(|claim| claim.side == Expected && claim.what == *nothing);
        if expects_nothing || !asks_for_result.is_match(&self.text) {
            return None;
        }
        Some(Finding { step: empty.step, check: Check::Present, expected: None, wrong: empty.wrong, raises: None })
    }

    /// A call that the report says works, and that does.
    fn guard(&self, assessment: &Assessment) -> Option<Finding> {
        let Assessment { step, ref seen, is_called_right, .. } = *assessment;
        if assessment.differs.is_some() || assessment.source != step || assessment.is_called_wrong {
            return None;
        }
        let shown_as_right = assessment.wrong.filter(|&claim| is_called_right && self.claims[claim].step == Some(step));
        let expected = assessment.met.or(shown_as_right).filter(|&claim| self.fit(claim, seen) == Fit::Exactly);
        let check = match expected.and_then(|claim| self.check(claim, step, seen, Some(claim))) {
            Some(Check::RaisesOther(_)) => return None,
            Some(check) => check,
            None if is_called_right && seen.error.is_none() && !self.script.steps[step].calls.is_empty() => Check::Runs,
            None => return None,
        };
        Some(Finding { step, check, expected, wrong: None, raises: None })
    }
}
