//! A workspace's state, to read.

mod markdown;
mod status;

use redgreen_core::{Expectation, Question, RelPath, Report, Stage, TestId};
use redgreen_engine::Fault;
use redgreen_engine::track::Overview;

pub use self::status::{State, Status};
use crate::annotations::Annotations;
use crate::assistants::Assistants;
use crate::choices::Choices;
use crate::documents::Documents;
use crate::experiments::Experiments;
use crate::findings::{Findings, Fix};
use crate::new_tests::NewTests;
use crate::patches;
use crate::review::Review;
use crate::schedule::Schedule;

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub documents: &'a Documents,
    pub findings: &'a Findings,
    pub annotations: &'a Annotations,
    pub choices: &'a Choices,
    /// The coverage map as it was after the last job.
    pub overview: &'a Overview,
    pub last_report: Option<&'a Report>,
    /// The file that the user was last in.
    pub recent_file: Option<&'a RelPath>,
    /// As of the last failure, or change to the settings.
    pub assistants: &'a Assistants,
    /// That of the running job.
    pub stage: Option<Stage>,
    /// A job that someone has asked for is running or queued.
    pub has_asked_job: bool,
    /// Nothing runs, and nothing will until something happens.
    pub is_idle: bool,
    pub(crate) why_no_test_can_run: Option<&'a str>,
    pub(crate) schedule: &'a Schedule,
    pub(crate) new_tests: &'a NewTests,
}

impl<'a> View<'a> {
    /// Whether the files have changed since the last run.
    pub fn is_edited(&self) -> bool {
        !self.documents.is_current(&self.findings.snapshot)
    }

    pub fn offered_fix(&self) -> Option<&'a Fix> {
        if self.annotations.fixed.is_empty() { None } else { self.findings.fix.as_ref() }
    }

    pub fn experiments(&self) -> Option<&'a Experiments> {
        if self.annotations.unconfirmed.is_empty() { None } else { self.findings.experiments.as_ref() }
    }

    pub fn review(&self) -> Option<&'a Review> {
        let review = self.findings.review.as_ref()?;
        let is_failing = self.findings.failing().any(|id| !self.choices.muted.contains(id));
        if !is_failing && self.documents.is_current(&review.snapshot) { Some(review) } else { None }
    }

    pub fn open_question(&self) -> Option<&'a Question> {
        self.experiments()?.question.as_ref()
    }

    /// The edit to a test that the last search has found, while it can be made.
    pub fn offered_expectation(&self) -> Option<&'a Expectation> {
        let expectation = self.findings.expectation.as_ref()?;
        if !self.is_edited() && patches::fits(&expectation.patch, self.documents) { Some(expectation) } else { None }
    }

    /// That edit, if it is for one of these tests.
    pub fn update_for<'t>(&self, tests: impl IntoIterator<Item = &'t TestId>) -> Option<&'a Expectation> {
        self.offered_expectation().filter(|update| tests.into_iter().any(|id| update.tests.contains(id)))
    }

    /// The first of these failures, or of all, whose cause is known.
    pub fn fault(&self, tests: &[TestId]) -> Option<Fault> {
        for failure in self.findings.failures.iter().map(|failure| &failure.item) {
            if !tests.is_empty() && !tests.contains(&failure.id) {
                continue;
            }
            let mut causes = self.findings.causes.iter().map(|cause| &cause.item);
            let Some(cause) = causes.find(|cause| Some(cause.group) == failure.group && cause.function.is_some())
            else {
                continue;
            };
            let mut fault = Fault { test: failure.id.clone(), cause: cause.location(), fix: None };
            if let Some(fix) = self.findings.current_fix(self.documents)
                && fix.verified.targets().contains(&failure.id)
            {
                if fix.verified.targets().len() == 1
                    && let Some(changed) = fix.first_change()
                {
                    fault.cause = changed;
                }
                fault.fix = Some(fix.verified.clone());
            }
            return Some(fault);
        }
        None
    }
}
