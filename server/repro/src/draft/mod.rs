//! The tests for a report, each with the statements that it needs.
//!
//! Data flow decides what a test keeps, and never a run: a wrong value or an error may stay the same without a
//! statement that the right result depends on.

mod render;
mod setup;
mod test_name;

use std::collections::BTreeSet;

use lazy_regex::regex;
use redgreen_core::words::brief;
use redgreen_core::{Note, NoteKind, TestError, TestResult, redact};

use crate::claim::ExpectedOrActual::Expected;
use crate::claim::Quote;
use crate::compare::{Check, is_alike};
use crate::observation::{Observation, Shape};
use crate::resolve::ResolvedReport;

/// The tests for a report, before they are written as a file.
#[derive(Clone)]
pub struct Draft<'a> {
    report: &'a ResolvedReport,
    observation: Observation,
    /// The tests that must fail, then the guards.
    tests: Vec<PlannedTest>,
    failing: usize,
    notes: Vec<Note>,
}

/// A step, and what to assert of it.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub step: usize,
    pub check: Check,
    /// The claim that gives the expectation.
    pub expected: Option<usize>,
    /// The claim that today's result bears out.
    pub wrong: Option<usize>,
    /// The type of the error that it raises today.
    pub raises: Option<String>,
}

impl Finding {
    fn hangs(&self) -> bool {
        self.raises.as_deref() == Some(TestError::TIMEOUT)
    }
}

#[derive(Clone, Debug)]
struct PlannedTest {
    finding: Finding,
    /// The steps before the one that is checked.
    setup: BTreeSet<usize>,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(
        report: &'a ResolvedReport,
        observation: Observation,
        findings: Vec<Finding>,
        guards: Vec<Finding>,
        mut notes: Vec<Note>,
    ) -> Draft<'a> {
        for finding in &findings {
            note_assumptions(report, finding, &mut notes);
        }
        let failing = findings.len();
        let mut tests = Vec::new();
        for finding in findings.into_iter().chain(guards) {
            tests.push(PlannedTest { setup: setup::needed_steps(report, &observation, &finding), finding });
        }
        Draft { report, observation, tests, failing, notes }
    }

    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Whether it only shows that an error is gone.
    pub fn is_weak(&self) -> bool {
        self.tests[..self.failing].iter().all(|test| test.finding.check.is_weak())
    }

    /// Whether the code has given the very wrong result that the report names.
    pub fn is_borne_out(&self) -> bool {
        // Any wrong input may raise an error of the reported type.
        let wrong = self.tests[0].finding.wrong.map(|claim| &self.report.claims[claim]);
        wrong.is_some_and(|claim| claim.error().is_none_or(|thrown| !thrown.message.is_empty()))
    }

    /// How many of the file's tests, counted from its first, must fail.
    pub fn failing(&self) -> usize {
        self.failing
    }

    /// What the first test shows, as a clause.
    pub fn summary(&self) -> String {
        let Finding { step, ref raises, expected, .. } = self.tests[0].finding;
        let seen = &self.observation.steps[step];
        let today = match raises.as_deref() {
            Some(TestError::TIMEOUT) => "does not end".to_owned(),
            Some(kind) => format!("raises `{kind}`"),
            None if seen.shape == Shape::Void => "raises nothing".to_owned(),
            None if seen.repr == "?" => "gives something else".to_owned(),
            None => format!("gives `{}`", brief(&seen.shown, 60)),
        };
        let steps = &self.report.script.steps;
        let blocker = self.report.blocker(step, &self.observation);
        let mut summary = format!("{} {today}", steps[blocker.unwrap_or(step)].brief());
        if let Some(phrase) = expected.and_then(|claim| self.report.claims[claim].what.phrase()) {
            let subject = if blocker.is_some() { format!("{} ", steps[step].brief()) } else { String::new() };
            summary += &format!(", and {subject}should {} {}", phrase.verb, phrase.object);
        }
        redact(&summary)
    }

    /// Whether test number `index` has failed in the way that the scratch run showed.
    pub fn fails_as_reported(&self, index: usize, result: &TestResult) -> bool {
        let Some(error) = &result.error else { return false };
        let finding = &self.tests[index].finding;
        let is_assertion = regex!(r"(?i)assert|fail|comparison|^Error$").is_match(&error.kind);
        let Some(kind) = finding.raises.as_deref() else { return is_assertion };
        if finding.hangs() {
            return regex!(r"(?i)time(d )?out").is_match(&format!("{} {}", error.kind, error.message));
        }
        if is_assertion && matches!(finding.check, Check::Raises(_) | Check::RaisesOther(_)) {
            return true;
        }
        let name = error.kind.rsplit(['.', '$']).next().unwrap_or_default();
        let mut observed = self.observation.steps.iter().filter_map(|seen| seen.error.as_ref());
        observed.any(|raised| {
            let is_same_type = raised.kind() == kind && raised.kinds.iter().take(2).any(|kind| kind == name);
            is_same_type && is_alike(&raised.message, &error.message)
        })
    }

    /// The same with only the tests that `keep` picks by number; `None` if no failing test is left.
    pub fn only(&self, keep: impl Fn(usize) -> bool) -> Option<Draft<'a>> {
        let kept: Vec<usize> = (0..self.tests.len()).filter(|&index| keep(index)).collect();
        let failing = kept.iter().filter(|&&index| index < self.failing).count();
        if failing == 0 {
            return None;
        }
        let tests = kept.into_iter().map(|index| self.tests[index].clone()).collect();
        Some(Draft { tests, failing, ..self.clone() })
    }

    /// The first test with every statement that came before it, for a bug that hides in global state.
    pub fn unminimised(&self) -> Option<Draft<'a>> {
        let mut test = self.tests[0].clone();
        for step in 0..test.finding.step {
            if self.observation.steps[step].error.is_none()
                && self.report.blocker(step, &self.observation).is_none()
                && self.report.obstacle(step, &self.observation).is_none()
            {
                test.setup.insert(step);
            }
        }
        if test.setup == self.tests[0].setup {
            return None;
        }
        Some(Draft { tests: vec![test], failing: 1, ..self.clone() })
    }

    /// The question to ask when the test did not fail in the project's code.
    pub fn question(&self, text: &str) -> Note {
        let step = &self.report.script.steps[self.tests[0].finding.step];
        Quote::new(step.line, step.text()).note(NoteKind::Question, text)
    }
}

/// Says what a finding takes for granted, beyond the report's words.
fn note_assumptions(report: &ResolvedReport, finding: &Finding, notes: &mut Vec<Note>) {
    let step = report.script.steps[finding.step].brief();
    let expected = finding.expected.map(|claim| &report.claims[claim]);
    let wrong = finding.wrong.map(|claim| &report.claims[claim]);
    match (expected, wrong) {
        (None, Some(wrong)) if finding.check.is_weak() => {
            let question = format!("What exactly should {step} give, once it no longer fails?");
            notes.push(wrong.quote.note(NoteKind::Question, &question));
            let text =
                "The test is weak: the report gives no result to expect, so it only shows that this failure is gone.";
            notes.push(wrong.quote.note(NoteKind::Assumption, text));
        }
        (Some(expected), _) if expected.side != Expected || expected.step.is_none() => {
            let text = format!("The report means {} as the right outcome of {step}.", expected.what.object());
            notes.push(expected.quote.note(NoteKind::Assumption, &text));
        }
        (Some(expected), None) if !expected.asserted => {
            let text = format!("The report does not say what {step} gave, so any other result counts.");
            notes.push(expected.quote.note(NoteKind::Assumption, &text));
        }
        _ => {}
    }
}
