//! Starts and stops the one thing that a workspace runs at a time, and follows it while it runs.
//!
//! Invariant: nothing that a stopped job still reports is heard, as it is about older texts.

use std::mem;
use std::time::SystemTime;

use redgreen_core::words::count;
use redgreen_core::{self as core, Cancel, Stage, TestId};
use redgreen_engine::track::Step;
use redgreen_engine::{Job, Task};
use tracing::debug;

use super::Workspace;
use super::background::REVIEWED_SINCE;
use crate::documents::Snapshot;
use crate::event::JobEvent;
use crate::job::{Adopt, FollowUp, JobPlan, Origin};
use crate::schedule::Trigger;
use crate::update::{JobId, Update};

pub enum Activity {
    Idle,
    Job(Box<RunningJob>),
    WorkerTask(WorkerTask),
}

pub struct RunningJob {
    pub id: JobId,
    pub plan: JobPlan,
    pub snapshot: Snapshot,
    pub started: SystemTime,
    pub stage: Stage,
    cancel: Cancel,
}

/// Background work, mostly on a warm worker, which shows no progress and ends in no report.
pub struct WorkerTask {
    id: JobId,
    kind: WorkerTaskKind,
    pub snapshot: Snapshot,
    cancel: Cancel,
}

#[derive(Clone, Copy)]
pub enum WorkerTaskKind {
    /// With the step of the round that it has interrupted.
    QuickRun {
        trigger: Trigger,
        interrupted: Option<Step>,
    },
    Prewarm(AfterPrewarm),
    Review,
}

#[derive(Clone, Copy)]
pub enum AfterPrewarm {
    RunAll,
    Rest,
}

impl Activity {
    pub fn job(&self) -> Option<&RunningJob> {
        match self {
            Activity::Job(job) => Some(job),
            _ => None,
        }
    }

    pub fn is_review(&self) -> bool {
        matches!(self, Activity::WorkerTask(WorkerTask { kind: WorkerTaskKind::Review, .. }))
    }

    pub fn is_prewarm(&self) -> bool {
        matches!(self, Activity::WorkerTask(WorkerTask { kind: WorkerTaskKind::Prewarm(_), .. }))
    }

    pub fn is_asked(&self) -> bool {
        self.job().is_some_and(|job| job.plan.is_asked())
    }

    fn id(&self) -> Option<JobId> {
        match self {
            Activity::Idle => None,
            Activity::Job(job) => Some(job.id),
            Activity::WorkerTask(task) => Some(task.id),
        }
    }

    fn take(&mut self) -> Activity {
        mem::replace(self, Activity::Idle)
    }
}

impl Workspace {
    /// Starts a job in the place of any background work.
    pub(super) fn start(&mut self, plan: JobPlan) {
        self.abandon();
        if plan.is_asked() {
            self.admit_incidental_change();
        }
        let id = JobId::next();
        let mut job = Job {
            tests: plan.tests.clone(),
            expected_failures: self.expected_failures(&plan),
            dismissed: self.choices.dismissed.iter().cloned().collect(),
            background: !plan.is_asked(),
            accepts_test_edits: plan.accepts_test_edits,
            answers: plan.answers.clone(),
            events: self.job_thread.listener(id),
            ..self.job()
        };
        plan.help.apply_to(&mut job);
        if let Some(answer) = &plan.answer {
            job.answers = vec![answer.value.clone()];
            job.answered_call = Some(answer.call.clone());
        }
        self.launch(id, plan, job);
    }

    pub(super) fn launch(&mut self, id: JobId, plan: JobPlan, mut job: Job) {
        debug!(job = %id, asked = plan.is_asked(), "a {} starts", plan.name());
        let snapshot = self.documents.snapshot();
        // Taking the snapshot has read the files again.
        if !plan.is_for_guest {
            job.buffers = self.documents.buffers();
        }
        let cancel = job.cancel.clone();
        let started = SystemTime::now();
        self.documents.note_job_start(started);
        self.job_thread.run(id, job, plan.task.clone(), plan.adopt);
        let stage = Stage::Observe;
        if !plan.is_for_guest {
            self.subscribers.send(Update::JobStarted(id, stage.title().to_owned()));
        }
        self.activity = Activity::Job(Box::new(RunningJob { id, plan, snapshot, started, stage, cancel }));
    }

    /// The failing tests for which this job is to look for no fix.
    fn expected_failures(&self, plan: &JobPlan) -> Vec<TestId> {
        let mut tests: Vec<TestId> = self.choices.muted.iter().filter(|id| !plan.tests.contains(id)).cloned().collect();
        if !plan.is_asked() || plan.answer.is_some() {
            tests.extend(self.new_tests.failing().iter().cloned());
        }
        tests
    }

    /// The job that looks for a fix. An earlier one that still applies is proven again, and if it is enough there is no
    /// search.
    pub(super) fn plan_fix(&self, tests: Vec<TestId>, origin: Origin) -> JobPlan {
        if let Some(fix) = &self.findings.fix
            && tests.iter().all(|id| fix.verified.targets().contains(id))
            && let Some(patch) = fix.rebased(&self.documents)
        {
            let left_red = if origin == Origin::Background { fix.left_red.clone() } else { Default::default() };
            let proof = JobPlan::new(Task::ProveAgain(patch), tests, origin);
            return proof.followed_by(FollowUp::SearchUnlessFixed { left_red });
        }
        JobPlan::new(Task::Fix, tests, origin)
    }

    /// Puts a task in the place of any background work, and returns what the job thread needs to run it.
    pub(super) fn begin_worker_task(&mut self, kind: WorkerTaskKind) -> (JobId, Job) {
        let snapshot = self.documents.snapshot();
        self.abandon();
        let id = JobId::next();
        let job = Job { background: true, ..self.job_with_buffers() };
        self.activity = Activity::WorkerTask(WorkerTask { id, kind, snapshot, cancel: job.cancel.clone() });
        (id, job)
    }

    /// Stops what is running without a message, and returns its plan if it was a job.
    pub(super) fn abandon(&mut self) -> Option<JobPlan> {
        self.abandon_saying("Cancelled")
    }

    /// The end of a job's progress can reach Helix's one status line after a message, so it must say the same.
    pub(super) fn abandon_saying(&mut self, last_words: &str) -> Option<JobPlan> {
        self.mark_stale();
        match self.activity.take() {
            Activity::Idle => None,
            Activity::WorkerTask(task) => {
                task.cancel.cancel();
                None
            }
            Activity::Job(job) => {
                debug!(job = %job.id, "the {} is stopped", job.plan.name());
                job.cancel.cancel();
                self.subscribers.send(Update::JobEnded(job.id, last_words.to_owned()));
                if let Origin::Request(request) = job.plan.origin {
                    self.end_request(request, None);
                }
                Some(job.plan)
            }
        }
    }

    pub(super) fn end_workers(&mut self) {
        self.job_thread.end_workers(self.job());
    }

    pub(super) fn handle_job_event(&mut self, id: JobId, event: JobEvent) {
        if self.activity.id() != Some(id) {
            return;
        }
        match event {
            JobEvent::Engine(event) => self.handle_engine_event(event),
            JobEvent::Finished(result, overview) => {
                if let Activity::Job(job) = self.activity.take() {
                    self.finish(*job, *result, overview);
                }
            }
            JobEvent::Refused(result) => self.refused(&result),
            JobEvent::QuickResults(results) => self.take_quick_results(&results),
            JobEvent::QuickRunEnded(outcome) => {
                if let Activity::WorkerTask(task) = self.activity.take()
                    && let WorkerTaskKind::QuickRun { trigger, interrupted } = task.kind
                {
                    self.after_quick_run(trigger, interrupted, outcome);
                }
            }
            JobEvent::Reviewed(report) => {
                if let Activity::WorkerTask(task) = self.activity.take() {
                    self.adopt_review(&report, REVIEWED_SINCE, &task.snapshot);
                }
            }
            JobEvent::Prewarmed(values) => {
                if let Activity::WorkerTask(task) = self.activity.take()
                    && let WorkerTaskKind::Prewarm(then) = task.kind
                {
                    self.after_prewarm(then, values, &task.snapshot);
                }
            }
        }
    }

    fn handle_engine_event(&mut self, event: core::Event) {
        let Activity::Job(job) = &mut self.activity else { return };
        let id = job.id;
        let is_adopted = job.plan.adopt == Adopt::AsTheyCome;
        let title = job.stage.title();
        match event {
            core::Event::Stage { stage } if stage != Stage::Snapshot => {
                job.stage = stage;
                self.report_progress(id, stage.title().to_owned());
                self.mark_stale();
            }
            core::Event::Progress { tests } => {
                self.report_progress(id, format!("{title}: {} passed, {} failed", tests.passed, tests.failed));
            }
            core::Event::Trials { trials } => {
                self.report_progress(id, format!("{title}: {}", count(trials as usize, "trial")));
            }
            core::Event::Checked { check } => self.report_progress(id, format!("{title}: {}", check.name.as_str())),
            core::Event::Observed { failures, .. } if is_adopted => self.observed(&failures),
            core::Event::Located { suspects, groups }
                if is_adopted && !self.findings.knows_better(&suspects, &groups) =>
            {
                self.findings.record_causes(&suspects, &groups, &job.snapshot, &mut self.documents);
                self.mark_stale();
            }
            _ => {}
        }
    }

    fn report_progress(&mut self, id: JobId, line: String) {
        self.subscribers.send(Update::JobProgress(id, line));
    }
}
