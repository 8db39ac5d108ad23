//! Takes in what a job reports: its failures as they come, and its findings and last word at the end.
//!
//! Invariant: a job clears only the failures of tests that it has run, or that are gone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use redgreen_core::words::{brief, count};
use redgreen_core::{Failure, HypothesisStatus, Mask, Outcome, PatchKind, ReplyKind, Report, Status, TestId};
use redgreen_engine::track::Overview;
use redgreen_engine::{Finished, Proposal, Task};
use tracing::{debug, info};

use super::Workspace;
use super::jobs::RunningJob;
use crate::documents::Snapshot;
use crate::event::JobResult;
use crate::experiments::Experiments;
use crate::findings::{Fix, FixKind, StoredResults};
use crate::job::{Adopt, FollowUp, JobPlan, Origin, has_verdict};
use crate::review::Review;
use crate::schedule::Trigger;
use crate::update::Update;

/// Of the line with which a job's progress ends.
const LAST_WORDS_WIDTH: usize = 120;
/// More would only slow the next start; its first run brings them all back.
const MAX_STORED_FAILURES: usize = 200;
const MAX_RULED_OUT: usize = 3;

impl Workspace {
    /// The first run of a longer job has ended.
    pub(super) fn observed(&mut self, failures: &[Failure]) {
        let Some(RunningJob { plan, snapshot, .. }) = self.activity.job() else { return };
        // Which tests a long suite has reached is known only at the end.
        let is_complete = self.history.overview.is_quick || (plan.is_asked() && plan.tests.is_empty());
        self.findings.record_failures(failures, |id| is_complete && plan.covers(id), snapshot, &mut self.documents);
        self.findings.hold_for(snapshot, &self.documents);
        // A job learns at its start which tests are red on purpose, so one that has met a new test starts again.
        let may_restart = !plan.is_asked() && matches!(plan.task, Task::Fix);
        if self.note_new_tests(failures)
            && may_restart
            && let Some(plan) = self.abandon()
        {
            self.start(plan);
        }
        self.mark_tests_changed();
    }

    /// Returns whether one of these tests turns out to be new.
    fn note_new_tests(&mut self, failures: &[Failure]) -> bool {
        let mut has_new = false;
        for failure in failures {
            let first_text = self.documents.first_text(&failure.id.file());
            has_new |= self.new_tests.failed(&failure.id, first_text.map(|text| text.as_str()));
        }
        has_new
    }

    pub(super) fn finish(&mut self, job: RunningJob, result: JobResult, overview: Overview) {
        let plan = &job.plan;
        let finished = &result.finished;
        log_end(&job, &result);
        self.subscribers.send(Update::JobEnded(job.id, brief(&last_words(&finished.report), LAST_WORDS_WIDTH)));
        let is_adopted = plan.adopts(finished);
        if is_adopted {
            self.adopt(plan, finished, &overview, &job.snapshot);
            self.history.problem = None;
            self.settings.error = None;
        } else if plan.shows_that_no_test_can_run(finished) {
            self.history.problem = Some(finished.report.reason.clone());
            self.background.unseen_changes.add();
            self.findings.forget(|id| !overview.tests.contains_key(id));
        }
        if let Task::Verify(Proposal::Since(since)) = &plan.task
            && !plan.is_for_guest
        {
            self.adopt_review(&finished.report, since, &job.snapshot);
        }
        self.watcher.watch_packages(overview.package_folders.clone(), job.started);
        self.set_overview(overview);
        let has_question = finished.report.reproduction.is_some() && !finished.report.questions.is_empty();
        if (has_question || !self.findings.failures.is_empty()) && !plan.is_for_guest {
            self.look_for_assistants();
        }
        if !self.documents.is_current(&job.snapshot) {
            self.schedule(Trigger::Edit);
        }
        self.follow_up(plan, finished);
        // The message points at the findings, so the view goes first.
        self.store_results(Some(finished.mask.clone()));
        if self.activity.job().is_some() {
            return;
        }
        if !plan.is_for_guest && (is_adopted || plan.adopt != Adopt::OnlySuccess) {
            self.conclude(plan, &result, is_adopted);
        }
        if let Origin::Request(request) = plan.origin {
            self.end_request(request, Some(Arc::new(result.finished)));
        }
        self.start_queued();
        if self.activity.job().is_none() {
            self.continue_round();
        }
    }

    pub(super) fn adopt_review(&mut self, report: &Report, since: &str, snapshot: &Snapshot) {
        debug!(differences = report.differences.len(), untested = report.untested.len(), "a review has ended");
        self.findings.review = Some(Review::new(report, since, snapshot, &mut self.documents));
        self.mark_stale();
    }

    pub(super) fn refused(&mut self, result: &JobResult) {
        info!("no tests have run: {}", result.masked_reason);
        self.abandon_saying(&brief(&result.finished.report.reason, LAST_WORDS_WIDTH));
        self.announce(result, Origin::Background);
        self.background.round = None;
    }

    fn follow_up(&mut self, plan: &JobPlan, finished: &Finished) {
        let report = &finished.report;
        match &plan.follow_up {
            FollowUp::Nothing => {}
            FollowUp::Search { unseen_changes } => {
                if has_verdict(report.outcome) {
                    self.background.unseen_changes.cover(*unseen_changes);
                    self.search();
                }
            }
            FollowUp::Cover { unseen_changes } => {
                if has_verdict(report.outcome) {
                    self.background.unseen_changes.cover(*unseen_changes);
                }
            }
            FollowUp::ScheduleSearch => {
                let wanting = self.tests_wanting_search();
                if report.failures.iter().any(|failure| wanting.contains(&failure.id)) {
                    self.schedule(Trigger::Request);
                }
            }
            FollowUp::SearchUnlessFixed { left_red } => self.search_unless_fixed(plan, finished, left_red),
            FollowUp::Apply(kind) => {
                if finished.verified.is_some()
                    && let Err(why) = self.apply_current_fix(*kind)
                {
                    self.warn(why);
                }
            }
            FollowUp::AddReproduction => self.add_reproduction(report),
        }
    }

    fn search_unless_fixed(&mut self, plan: &JobPlan, finished: &Finished, left_red: &BTreeSet<TestId>) {
        let report = &finished.report;
        let wants_fix = |id: &TestId| {
            let is_meant = plan.tests.is_empty() || plan.tests.contains(id);
            let is_expected =
                if plan.is_asked() { self.choices.muted.contains(id) } else { self.is_expected_to_fail(id) };
            is_meant && !is_expected && !left_red.contains(id) && !report.targets.contains(id)
        };
        if finished.verified.is_none() {
            self.findings.fix = None;
        } else if !report.failures.iter().any(|failure| wants_fix(&failure.id)) {
            return;
        }
        self.start(JobPlan::new(Task::Fix, plan.tests.clone(), plan.origin));
    }

    fn adopt(&mut self, plan: &JobPlan, finished: &Finished, overview: &Overview, snapshot: &Snapshot) {
        let report = &finished.report;
        if plan.adopt.is_of_own_tree() {
            self.adopt_failures(finished, overview, snapshot);
        }
        let mut earlier_title = None;
        let mut kind = FixKind::Fix;
        let left_red = match (&plan.task, &self.findings.fix) {
            (Task::ProveAgain(_), Some(earlier)) => {
                earlier_title = Some(earlier.title.clone());
                kind = earlier.kind;
                earlier.left_red.clone()
            }
            (Task::Fix, _) => self.adopt_search(plan, report, snapshot),
            _ => return,
        };
        let Some(verified) = finished.verified.clone() else { return };
        if verified.kind() == PatchKind::Revert {
            kind = FixKind::Revert;
        }
        let title = earlier_title.unwrap_or_else(|| verified.title().to_owned());
        self.findings.offer(Fix { verified, title, kind, left_red, snapshot: snapshot.clone() }, &mut self.documents);
    }

    fn adopt_failures(&mut self, finished: &Finished, overview: &Overview, snapshot: &Snapshot) {
        let ran: BTreeSet<&TestId> = finished.results.iter().map(|(id, _)| id).collect();
        let loaded: BTreeSet<_> = ran.iter().filter(|id| id.name().is_some()).map(|id| id.file()).collect();
        let shown: BTreeMap<&TestId, &String> =
            self.findings.failures.iter().map(|failure| (&failure.item.id, &failure.item.message)).collect();
        // The map also holds what runs have seen that were replaced or not adopted, and so were never heard.
        let mut failures = finished.report.failures.clone();
        for (id, test) in &overview.tests {
            if test.is_current
                && !ran.contains(id)
                && let Some(failure) = &test.failure
                && shown.get(&failure.id) != Some(&&failure.message)
            {
                failures.push(failure.clone());
            }
        }
        self.note_new_tests(&failures);
        let is_covered = |id: &TestId| {
            let is_mended = overview.tests.get(id).is_none_or(|test| test.is_current && test.status != Status::Failed);
            ran.contains(id) || is_mended || (id.name().is_none() && loaded.contains(&id.file()))
        };
        self.findings.record_failures(&failures, is_covered, snapshot, &mut self.documents);
        self.findings.hold_for(snapshot, &self.documents);
    }

    /// Returns the tests that the search has tried and left red.
    fn adopt_search(&mut self, plan: &JobPlan, report: &Report, snapshot: &Snapshot) -> BTreeSet<TestId> {
        let mut groups = BTreeMap::new();
        let mut left_red = BTreeSet::new();
        let failing: BTreeSet<&TestId> = self.findings.failing().collect();
        // The test of an answer is not in the user's files.
        for failure in report.failures.iter().filter(|failure| failing.contains(&failure.id)) {
            if let Some(group) = failure.group {
                groups.insert(failure.id.clone(), group);
            }
            let is_tried = failure.group.is_some() || (plan.tests.is_empty() && !self.is_expected_to_fail(&failure.id));
            if is_tried && !report.targets.contains(&failure.id) {
                left_red.insert(failure.id.clone());
            }
        }
        self.findings.record_causes(&report.suspects, &groups, snapshot, &mut self.documents);
        for id in &left_red {
            self.findings.no_fix.insert(id.clone(), why_no_fix(report, id));
        }
        self.findings.tried = what_was_tried(report);
        self.adopt_experiments(plan, report, &left_red, snapshot);
        if plan.adopt.is_of_own_tree() {
            self.findings.expectation = report.expectation.clone();
            if let Some(expectation) = &report.expectation {
                self.documents.load_all(expectation.patch.paths());
            }
        }
        left_red
    }

    /// A search for other tests that has no experiments leaves the earlier ones.
    fn adopt_experiments(&mut self, plan: &JobPlan, report: &Report, left_red: &BTreeSet<TestId>, snapshot: &Snapshot) {
        let is_tried = |id: &TestId| left_red.contains(id) || report.targets.contains(id);
        self.findings.experiments.take_if(|earlier| plan.answer.is_some() || earlier.tests.iter().any(is_tried));
        if let Some(experiments) = Experiments::of(report, left_red, &plan.tests, &plan.help, snapshot) {
            self.findings.experiments = Some(experiments);
        }
    }

    /// `mask` is that of the job which has just ended, if one has.
    pub(super) fn store_results(&mut self, mask: Option<Mask>) {
        self.update_view();
        let annotations = &self.shown.annotations;
        let results = StoredResults {
            failures: annotations.failures.iter().take(MAX_STORED_FAILURES).cloned().collect(),
            causes: annotations.causes.clone(),
            no_fix: self.findings.no_fix.clone(),
        };
        if !self.storage.has(&results) {
            self.storage.store_results(self.job_with_buffers(), results, mask);
        }
    }

    /// Says how the job has ended, and keeps its report.
    fn conclude(&mut self, plan: &JobPlan, result: &JobResult, is_adopted: bool) {
        let finished = &result.finished;
        let same_tests_fail = match &self.history.last_announced {
            Some((outcome, failing)) => has_verdict(*outcome) && failing.iter().eq(self.findings.failing()),
            None => false,
        };
        // A run of other tests says nothing new about those that fail.
        let is_nothing_new = matches!(plan.task, Task::Track(_)) && is_adopted && same_tests_fail;
        if is_nothing_new {
            self.log(&result.masked_reason);
        } else {
            self.announce(result, plan.origin);
        }
        if !is_nothing_new || (self.findings.failures.is_empty() && !finished.results.is_empty()) {
            self.history.last_report = Some(finished.report.clone());
        }
    }

    /// Ends a job with one line. A background job speaks only if it has news, and green tests at the start are none.
    fn announce(&mut self, result: &JobResult, origin: Origin) {
        let report = &result.finished.report;
        let now = (report.outcome, self.findings.failing().cloned().collect());
        let is_news = match &self.history.last_announced {
            Some(before) => *before != now,
            None => report.outcome != Outcome::Passing,
        };
        self.history.last_announced = Some(now);
        let is_muted = !report.failures.is_empty()
            && report.failures.iter().all(|failure| self.choices.muted.contains(&failure.id));
        let is_quiet = is_muted || self.background.round.as_ref().is_some_and(|round| round.is_quiet);
        if origin == Origin::Background && (is_quiet || !is_news) {
            self.log(&result.masked_reason);
            return;
        }
        let message = last_words(report);
        // A warning stops the user's typing in some editors, which only an answer to their own command may do.
        if origin != Origin::Background && (!has_verdict(report.outcome) || has_model_failed(report)) {
            self.warn(message);
        } else {
            self.inform(message);
        }
    }
}

/// The line with which a job ends. An editor may cut it short, so a question comes early.
fn last_words(report: &Report) -> String {
    let mut sentences = Vec::new();
    if report.outcome != Outcome::Verified {
        sentences.extend_from_slice(remarks(report));
    }
    if report.outcome == Outcome::Unconfirmed {
        sentences.push("No fix is confirmed.".to_owned());
    } else {
        sentences
            .push(report.reason.replace("add --accept-test-edits", "accept them by the code action on an edited test"));
    }
    sentences.extend(report.questions.first().cloned());
    if let Some(question) = &report.question {
        sentences.push(format!("{} The failing line's code actions answer that.", question.sentence()));
    } else if !report.candidates.is_empty() {
        sentences.push(format!("The failing line's hover shows {}.", count(report.candidates.len(), "experiment")));
    }
    let of_answers = report.warnings.iter().filter(|warning| warning.to_lowercase().contains("your answer"));
    sentences.extend(of_answers.cloned());
    sentences.join(" ")
}

/// Why the model has given no fix.
fn remarks(report: &Report) -> &[String] {
    report.model.as_ref().map_or(&[], |model| &model.remarks)
}

fn has_model_failed(report: &Report) -> bool {
    let last = report.model.as_ref().map(|model| model.attempts.last().map(|attempt| attempt.reply));
    report.patch.is_none() && matches!(last, Some(None | Some(ReplyKind::Failed)))
}

fn log_end(job: &RunningJob, result: &JobResult) {
    let report = &result.finished.report;
    if has_verdict(report.outcome) {
        debug!(
            job = %job.id,
            outcome = ?report.outcome,
            passed = report.tests.passed,
            failed = report.tests.failed,
            ms = job.started.elapsed().unwrap_or_default().as_millis(),
            "the {} has ended",
            job.plan.name()
        );
    } else {
        info!(outcome = ?report.outcome, "the {} has ended without a verdict; `showReport` says why", job.plan.name());
    }
}

fn what_was_tried(report: &Report) -> Vec<String> {
    let mut sentences = Vec::new();
    if let Some(change) = &report.breaking_change {
        sentences.push(change.summary.clone());
    }
    let refuted = report.hypotheses.iter().filter(|hypothesis| hypothesis.status == HypothesisStatus::Refuted);
    for hypothesis in refuted.take(MAX_RULED_OUT) {
        let title = hypothesis.title.trim_end_matches('.');
        sentences.push(match &hypothesis.refuted_by {
            Some(why) => format!("Ruled out: {title} ({}).", why.trim_end_matches('.')),
            None => format!("Ruled out: {title}."),
        });
    }
    let trials = report.stats.trials as usize;
    if report.patch.is_some() && trials > 1 {
        sentences.push(format!("Tried {}.", count(trials, "candidate")));
    }
    sentences
}

/// What a search has to say to a test that it has left red.
fn why_no_fix(report: &Report, id: &TestId) -> String {
    let has_experiment = report.candidates.iter().any(|candidate| candidate.tests.contains(id));
    let mut text = match report.outcome {
        _ if has_experiment => "No fix for this test is confirmed.".to_owned(),
        Outcome::Partial | Outcome::Unconfirmed => {
            format!("No fix for this test was found among {}.", count(report.stats.trials as usize, "candidate"))
        }
        _ => report.reason.clone(),
    };
    for more in report.warnings.iter().filter(|warning| warning.starts_with("Withheld")).chain(remarks(report)) {
        text.push(' ');
        text.push_str(more);
    }
    text
}
