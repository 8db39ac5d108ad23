//! Carries out the background work that `schedule` and `on_save` decide on.
//!
//! Invariant: none starts with `run = "manual"`, while paused, or on half-typed code, and the log says why.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::time::Instant;

use redgreen_core::{Location, RelPath, SourceText, TestId};
use redgreen_engine::track::{Focus, QuickResults, Step};
use redgreen_engine::{RunMode, Task};
use redgreen_syntax::Source;
use tracing::{debug, info};

use super::Workspace;
use super::jobs::{Activity, AfterPrewarm, WorkerTaskKind};
use crate::assistants::Help;
use crate::documents::Snapshot;
use crate::event::RecordedValues;
use crate::job::{Adopt, FollowUp, JobPlan, Origin};
use crate::on_save::{self, Next, QuickRun, Round};
use crate::schedule::{AFTER_TYPING, Load, Trigger};
use crate::view::State;

/// How many failing tests have their values recorded.
const MAX_RECORDED_TESTS: usize = 5;
pub(super) const REVIEWED_SINCE: &str = "HEAD";

impl Workspace {
    pub(super) fn schedule(&mut self, trigger: Trigger) {
        self.background.schedule.trigger(trigger, Instant::now());
        if matches!(trigger, Trigger::Save | Trigger::Edit) {
            self.background.is_model_due = trigger == Trigger::Save;
        }
        if self.settings.configuration.is_none() {
            log_no_run(trigger, "the editor's settings are wrong, or have not come yet");
        } else if self.has_asked_job() {
            log_decision(trigger, "waits for the job that was asked for");
        }
    }

    /// Nothing runs in the background until the user has opened some of the project's code, or has run its tests.
    pub(super) fn has_begun(&self) -> bool {
        self.background.has_opened_source || self.history.last_report.is_some()
    }

    pub(super) fn round_start_time(&self) -> Option<Instant> {
        let schedule = &self.background.schedule;
        if schedule.is_waiting() && self.settings.configuration.is_none() {
            return None;
        }
        schedule.start_time(match self.activity {
            _ if self.has_asked_job() => Load::AskedJob,
            Activity::Idle => Load::Idle,
            Activity::WorkerTask(_) if self.activity.is_review() => Load::BackgroundJob,
            Activity::WorkerTask(_) => Load::WorkerTask,
            Activity::Job(_) => Load::BackgroundJob,
        })
    }

    pub(super) fn start_due_round(&mut self) {
        if self.round_start_time().is_none_or(|time| time > Instant::now()) {
            return;
        }
        self.mark_stale();
        match self.background.schedule.take_waiting() {
            Some(trigger) => self.start_triggered_round(trigger),
            None => self.start_unhurried_round(),
        }
    }

    fn start_triggered_round(&mut self, trigger: Trigger) {
        if let Err(why) = self.run_mode_for(trigger) {
            log_no_run(trigger, why);
            return;
        }
        let trigger = self.background.schedule.release(trigger);
        if let Some(at) = self.typed_syntax_error() {
            log_no_run(trigger, format_args!("there is a syntax error at {at}"));
            self.log(format!("No tests run while there is a syntax error at {at}."));
            self.background.schedule.hold_back(trigger, at);
            return;
        }
        if let Some(job) = self.activity.job()
            && job.plan.adopt == Adopt::AsTheyCome
            && self.documents.is_current(&job.snapshot)
        {
            log_decision(trigger, "starts nothing new: the running job has the same texts");
            return;
        }
        log_decision(trigger, "starts the tests");
        self.start_quick_run(trigger);
    }

    fn start_unhurried_round(&mut self) {
        self.background.schedule.forget_later();
        if self.has_begun() && self.run_mode_for(Trigger::Outside).is_ok() && self.typed_syntax_error().is_none() {
            self.run_urgent(Trigger::Edit);
        } else {
            self.admit_incidental_change();
        }
    }

    /// The `run` setting, if this trigger may start tests, and else why it may not.
    fn run_mode_for(&mut self, trigger: Trigger) -> Result<RunMode, &'static str> {
        if self.choices.paused {
            return Err("the folder is paused; `resume` ends that");
        }
        if self.settings.configuration.is_none() {
            return Err("the editor's settings are wrong, or have not come yet");
        }
        let mode = match self.job().settings() {
            Ok(settings) => settings.run,
            Err(error) => {
                let error = error.to_string();
                if self.settings.error.as_ref() != Some(&error) {
                    self.warn(&error);
                    self.settings.error = Some(error);
                }
                // The error may quote the file, so it stays out of the log.
                return Err("a settings file is wrong; `redgreen doctor` says where");
            }
        };
        self.settings.error = None;
        match mode {
            _ if trigger.runs_tests_in(mode) => Ok(mode),
            RunMode::Manual => Err("the setting `run` is \"manual\""),
            _ => Err("the setting `run` is \"save\""),
        }
    }

    /// The first syntax error that the user has typed since the last run. One that was there already does not count, as
    /// it may be syntax that redgreen's grammar lacks.
    fn typed_syntax_error(&mut self) -> Option<Location> {
        let tested = &self.findings.snapshot;
        let changed: Vec<RelPath> = self.documents.changed_since(tested).cloned().collect();
        for file in changed {
            if !self.documents.is_open(&file) || self.documents.is_behind(&file) {
                continue;
            }
            let Some(line) = self.documents.text(&file).and_then(|text| syntax_error(&file, text)) else { continue };
            if self.documents.text_in(tested, &file).is_none_or(|text| syntax_error(&file, &text).is_none()) {
                return Some(Location { file, line });
            }
        }
        None
    }

    fn start_quick_run(&mut self, trigger: Trigger) {
        if self.background.unseen_changes.are_pending() {
            // A waiting worker may have loaded what has changed.
            self.abandon();
            self.documents.reload_all();
            self.run_urgent(trigger);
            return;
        }
        let interrupted = self.background.round.as_ref().map(|round| round.step);
        let (id, job) = self.begin_worker_task(WorkerTaskKind::QuickRun { trigger, interrupted });
        self.job_thread.quick_run(id, job);
    }

    pub(super) fn take_quick_results(&mut self, results: &QuickResults) {
        let Activity::WorkerTask(task) = &self.activity else { return };
        let documents = &mut self.documents;
        self.findings.record_failures(&results.failures, |id| results.passed.contains(id), &task.snapshot, documents);
        self.findings.record_causes(&results.suspects, &results.groups, &task.snapshot, documents);
        self.mark_tests_changed();
    }

    pub(super) fn after_quick_run(&mut self, trigger: Trigger, interrupted: Option<Step>, outcome: QuickRun) {
        debug!(?outcome, "the quick run has ended");
        if on_save::needs_cold_run(trigger, interrupted, outcome) {
            self.run_urgent(trigger);
        } else {
            self.background.round = None;
            self.background.schedule.run_later(Instant::now() + AFTER_TYPING);
            self.prove_withdrawn_fix();
        }
    }

    /// Proves the fix again that typing has withdrawn, if it still applies.
    fn prove_withdrawn_fix(&mut self) {
        if let Some(fix) = &self.findings.fix
            && !fix.is_current(&self.documents)
            && let Some(patch) = fix.rebased(&self.documents)
        {
            let proof = JobPlan::new(Task::ProveAgain(patch), Vec::new(), Origin::Background);
            self.start(JobPlan { adopt: Adopt::OnlySuccess, ..proof });
        }
    }

    fn run_urgent(&mut self, trigger: Trigger) {
        self.background.round = Some(Round { is_quiet: trigger == Trigger::Edit, ..Round::default() });
        self.background.schedule.forget_later();
        let has_incidental_change = self.admit_incidental_change();
        // A search starts with a run of its own, which in a quick suite is all that is needed.
        let search_suffices =
            self.history.overview.is_quick && !self.background.unseen_changes.are_pending() && !has_incidental_change;
        if search_suffices && self.search() {
            return;
        }
        let near = self.recent_file.clone();
        let failing_too = matches!(trigger, Trigger::Request | Trigger::Save);
        self.run_step(Focus { near, failing_too, ..Focus::default() });
    }

    fn run_step(&mut self, focus: Focus) {
        self.background.round.get_or_insert_default().step = focus.step;
        let focus = Focus { afresh: self.background.unseen_changes.are_pending(), ..focus };
        if focus.afresh {
            // A worker keeps the dependencies that it has loaded.
            self.end_workers();
        }
        let follow_up = FollowUp::Search { unseen_changes: self.background.unseen_changes.count() };
        self.start(JobPlan::new(Task::Track(focus), Vec::new(), Origin::Background).followed_by(follow_up));
    }

    /// Starts a search, if a failure has had none on these files, and returns whether it has.
    pub(super) fn search(&mut self) -> bool {
        let wanting = self.tests_wanting_search();
        let Some(round) = &mut self.background.round else { return false };
        if wanting.is_subset(&round.searched) {
            return false;
        }
        round.searched.extend(wanting);
        let plan = self.plan_fix(Vec::new(), Origin::Background);
        self.start(plan);
        true
    }

    /// The failing tests that are not red on purpose, and have neither a fix nor a "no fix".
    pub(super) fn tests_wanting_search(&mut self) -> BTreeSet<TestId> {
        self.update_view();
        let mut wanting = BTreeSet::new();
        if !self.settings.configuration.as_ref().is_some_and(|configuration| configuration.searches_in_background) {
            return wanting;
        }
        let is_current = self.documents.is_current(&self.findings.snapshot);
        for id in self.findings.failing() {
            let has_no_fix = is_current && self.findings.no_fix.contains_key(id);
            if !self.shown.annotations.fixed.contains(id) && !self.is_expected_to_fail(id) && !has_no_fix {
                wanting.insert(id.clone());
            }
        }
        wanting
    }

    /// Takes the next step, once a job has ended and no other has started.
    pub(super) fn continue_round(&mut self) {
        let Some(mode) = self.mode_to_continue_in() else {
            self.background.round = None;
            return;
        };
        let step = self.background.round.as_ref().map(|round| round.step);
        match on_save::after_job(step, mode, &self.history.overview) {
            Next::StartRound => self.run_urgent(Trigger::Edit),
            Next::Run(step) => self.run_step(step.into()),
            Next::PrewarmThenRunAll => self.start_prewarm(AfterPrewarm::RunAll),
            Next::EndRound => self.end_round(),
        }
    }

    /// `None` if background work must stop.
    fn mode_to_continue_in(&mut self) -> Option<RunMode> {
        if self.history.problem.is_some() {
            return None;
        }
        let mode = self.run_mode_for(Trigger::Save).ok()?;
        if self.typed_syntax_error().is_some() { None } else { Some(mode) }
    }

    fn end_round(&mut self) {
        let background = &mut self.background;
        // A change that came in the middle of the round has no trigger left if one of its steps began after it.
        let has_more = self.history.overview.has_incidental_change || background.unseen_changes.are_pending();
        if background.round.take().is_some() && has_more && background.schedule.is_empty() {
            background.schedule.note_incidental_change(&[self.documents.root().to_owned()], Instant::now());
        }
        if !self.ask_model_after_save() {
            self.start_prewarm(AfterPrewarm::Rest);
        }
    }

    /// Puts the failures that the search has left to the model, if the user has opted in, and returns whether it has.
    fn ask_model_after_save(&mut self) -> bool {
        if self.background.schedule.is_waiting() || !std::mem::take(&mut self.background.is_model_due) {
            return false;
        }
        self.update_view();
        let is_open = |id: &&TestId| !self.shown.annotations.fixed.contains(*id) && !self.is_expected_to_fail(id);
        let tests: Vec<TestId> = self.findings.failing().filter(is_open).cloned().collect();
        let is_new = self.background.put_to_model.as_ref().is_none_or(|asked| !self.documents.is_current(asked));
        if tests.is_empty() || !is_new || !self.job().settings().is_ok_and(|it| it.asks_model_on_save()) {
            return false;
        }
        self.reload_consents();
        let Some(assistant) = self.settings.assistants.for_background().cloned() else {
            self.log("No model is asked after the save: `model_on_save` needs a provider that you have agreed to.");
            return false;
        };
        self.background.put_to_model = Some(self.documents.snapshot());
        let plan = JobPlan::new(Task::Fix, Vec::new(), Origin::Background);
        self.start(JobPlan { help: Help::From(Box::new(assistant)), ..plan });
        true
    }

    fn start_prewarm(&mut self, then: AfterPrewarm) {
        self.update_view();
        let failing = self.failures_to_record();
        let (id, job) = self.begin_worker_task(WorkerTaskKind::Prewarm(then));
        self.background.lacked_worker = !self.job_thread.has_worker(&job);
        self.job_thread.prewarm(id, job, self.recent_file.clone(), failing);
    }

    /// Does nothing unless all tests pass on the files as they are, and no other work is waiting.
    fn start_review(&mut self) {
        let is_wanted = self.settings.configuration.as_ref().is_some_and(|it| it.reviews_in_background);
        let is_passing = self.view().status().state == State::Passing;
        let is_in_repository = || self.documents.root().ancestors().any(|folder| folder.join(".git").exists());
        if is_wanted && is_passing && !self.background.schedule.is_waiting() && is_in_repository() {
            let (id, job) = self.begin_worker_task(WorkerTaskKind::Review);
            self.job_thread.review(id, job, REVIEWED_SINCE);
        }
    }

    /// One test of each group, with the places of its cause and its failure.
    fn failures_to_record(&self) -> Vec<(TestId, Vec<Location>)> {
        let annotations = &self.shown.annotations;
        let mut groups = BTreeSet::new();
        let mut failing = Vec::new();
        for failure in &annotations.failures {
            if failing.len() == MAX_RECORDED_TESTS {
                break;
            }
            if self.choices.muted.contains(&failure.id) || failure.group.is_some_and(|group| !groups.insert(group)) {
                continue;
            }
            let mut places: Vec<Location> =
                annotations.causes_of(&[failure]).iter().map(|cause| cause.location()).collect();
            places.push(failure.location());
            failing.push((failure.id.clone(), places));
        }
        failing
    }

    pub(super) fn after_prewarm(&mut self, then: AfterPrewarm, values: Option<RecordedValues>, snapshot: &Snapshot) {
        let is_warm = values.is_some();
        debug!(is_warm, "the start of a worker has ended");
        if let Some(values) = values {
            self.findings.record_values(values, snapshot, &mut self.documents);
            self.mark_stale();
        }
        match then {
            AfterPrewarm::Rest => {
                if is_warm {
                    self.log("A worker is warm for the next save.");
                }
                self.start_review();
            }
            AfterPrewarm::RunAll if self.background.schedule.is_waiting() => {
                // An edit has waited for the worker, and gets its answer first.
                self.background.round = None;
                self.background.schedule.run_later(Instant::now());
            }
            AfterPrewarm::RunAll => self.run_step(Step::All { slice: 0 }.into()),
        }
    }
}

fn syntax_error(file: &RelPath, text: &SourceText) -> Option<u32> {
    Source::parse(file.clone(), text.clone())?.syntax_error()
}

pub(super) fn log_no_run(trigger: Trigger, why: impl Display) {
    log_decision(trigger, format_args!("runs no tests: {why}"));
}

/// Only a save, or a change on disk that may take its place, is logged by default. The others come all the time.
fn log_decision(trigger: Trigger, decision: impl Display) {
    if trigger >= Trigger::Save {
        info!("{trigger} {decision}");
    } else {
        debug!("{trigger} {decision}");
    }
}
