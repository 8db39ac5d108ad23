//! The answer to a job.

use redgreen_core::{Mask, Outcome, Patch, Report, Status, TestId, TimedEvent};
use redgreen_runners::Run;

use crate::challenge::AskedQuestion;
use crate::verify::VerifiedPatch;

#[derive(Default)]
pub struct Finished {
    pub report: Report,
    pub verified: Option<VerifiedPatch>,
    /// A judged change that turns no test green and keeps all behaviour.
    pub(crate) preserved: Option<Patch>,
    /// More about the report's question.
    pub(crate) asked: Option<AskedQuestion>,
    /// Every test of the first run.
    pub results: Vec<(TestId, Status)>,
    /// The job's events, with counts thinned out.
    pub events: Vec<TimedEvent>,
    /// For whatever passes the report or the events on. They hold the true text.
    pub mask: Mask,
    /// Its number in the [`Store`](crate::store::Store), if it was kept.
    pub run: Option<i64>,
}

impl Finished {
    pub(crate) fn end(&mut self, outcome: Outcome, reason: impl Into<String>) {
        self.report.end(outcome, reason);
    }

    pub(crate) fn note_results(&mut self, run: &Run) {
        self.results = run.results.values().map(|result| (result.id.clone(), result.status)).collect();
    }

    /// Offers the fix together with the new tests that it was proven on.
    pub(crate) fn add_tests(&mut self, verified: VerifiedPatch, tests: &Patch) {
        let whole = verified.after(tests);
        self.report.patch = Some(whole.patch().clone());
        self.verified = Some(whole);
    }

    /// The one way for a fix to get into a report.
    pub(crate) fn offer(&mut self, verified: VerifiedPatch) {
        self.report.patch = Some(verified.patch().clone());
        self.report.kind = Some(verified.kind());
        self.report.title = Some(verified.title().to_owned());
        self.report.impact = Some(verified.impact().clone());
        self.report.neighbours = verified.neighbours().cloned();
        self.report.targets = verified.targets().to_vec();
        self.report.checks = verified.checks().to_vec();
        self.report.scope = verified.scope();
        self.report.warnings.extend_from_slice(verified.warnings());
        self.verified = Some(verified);
    }
}
