//! The steps that follow a save: a warm glance, the urgent tests, a search, the other affected tests, a worker for next
//! time, and in the end all tests.
//!
//! Invariant: each step is a job of its own and the next is chosen when it has ended, so a newer edit or a command
//! needs only to replace the running one.

use std::collections::BTreeSet;
use std::time::Instant;

use redgreen_core::{Location, TestId};
use redgreen_engine::track::{Focus, QuickResults, Step};
use redgreen_engine::{Proposal, Task};

use crate::files::Snapshot;
use crate::jobs::{Adopt, Run};
use crate::schedule::{AFTER_TYPING, Trigger};
use crate::workspace::Workspace;

/// How many failing tests have their values recorded.
const WATCHED: usize = 5;

/// The unasked work for one state of the files.
#[derive(Default)]
pub struct Pass {
    /// The user has only typed, so what comes of it is no reason to speak.
    pub is_quiet: bool,
    /// The latest that was started.
    step: Step,
    searched: BTreeSet<TestId>,
}

/// Counts the times that anything may have changed unseen: at the start, after an install, and when no test could run.
pub struct Doubts {
    raised: u64,
    /// How many of them a run has taken into account.
    met: u64,
}

impl Default for Doubts {
    fn default() -> Doubts {
        Doubts { raised: 1, met: 0 }
    }
}

impl Doubts {
    pub fn raise(&mut self) {
        self.raised += 1;
    }

    fn are_open(&self) -> bool {
        self.met < self.raised
    }
}

impl Workspace {
    pub fn begin_pass(&mut self, trigger: Trigger) {
        // Typing takes over the cold run that a save is still owed.
        let is_owed = self.pass.as_ref().is_some_and(|pass| !matches!(pass.step, Step::All { .. }));
        let must_run = trigger > Trigger::Edit || is_owed;
        let snapshot = self.files.snapshot();
        let trusts_workers = !self.doubts.are_open();
        let live = self.live.clone();
        self.chore(move |job, older, tell| {
            if !trusts_workers {
                return None;
            }
            let glance = || live.quick_run(job, &|sight| tell(sight.clone()));
            // The worker may be in the hands of the job that this one replaces.
            glance().or_else(|| older().then(glance).flatten())
        })
        .hearing(move |workspace, sight| workspace.take_sight(&sight, &snapshot))
        .then(move |workspace, news| {
            // If no worker was waiting, the next one would take the edit for how things have always been.
            if must_run || news != Some(false) {
                workspace.run_urgent(trigger);
            } else {
                workspace.pass = None;
                workspace.schedule.run_later(Instant::now() + AFTER_TYPING);
                workspace.prove_after_typing();
            }
        });
    }

    fn take_sight(&mut self, sight: &QuickResults, snapshot: &Snapshot) {
        self.findings.take(&sight.failures, |id| sight.passed.contains(id), snapshot, &mut self.files);
        self.findings.locate(&sight.suspects, &sight.groups, snapshot, &mut self.files);
        self.tests_changed();
    }

    pub fn run_urgent(&mut self, trigger: Trigger) {
        self.pass = Some(Pass { is_quiet: trigger == Trigger::Edit, ..Pass::default() });
        self.schedule.forget_later();
        let has_incidental_change = self.admit_incidental_change();
        // A search starts with a run of its own, which in a quick suite is all that is needed.
        let search_suffices = self.overview.is_quick && !self.doubts.are_open() && !has_incidental_change;
        if !search_suffices || !self.search() {
            let near = self.recent.clone();
            self.run_step(Focus { near, failing_too: trigger == Trigger::Save, ..Focus::default() });
        }
    }

    fn run_step(&mut self, focus: Focus) {
        self.pass.get_or_insert_default().step = focus.step;
        let focus = Focus { afresh: self.doubts.are_open(), ..focus };
        if focus.afresh {
            // A worker keeps the dependencies that it has loaded.
            self.end_workers();
        }
        let raised = self.doubts.raised;
        self.start(Run::new(Task::Track(focus), Vec::new(), false).then(move |workspace, finished| {
            if finished.report.outcome.exit_code() <= 1 {
                workspace.doubts.met = raised;
                workspace.search();
            }
        }));
    }

    /// Starts a search, if a failure has had none on these files.
    fn search(&mut self) -> bool {
        let unsettled = self.unsettled();
        let Some(pass) = self.pass.as_mut().filter(|pass| !unsettled.is_subset(&pass.searched)) else { return false };
        pass.searched.extend(unsettled);
        self.find_fix(Vec::new(), false);
        true
    }

    /// The failing tests that want a search: they are not red on purpose, and have neither a fix nor a "no fix".
    pub fn unsettled(&mut self) -> BTreeSet<TestId> {
        self.update_view();
        let is_current = self.files.is_current(&self.findings.snapshot);
        let is_settled = |id: &TestId| {
            self.view.fixed.contains(id) || self.is_spared(id) || (is_current && self.findings.no_fix.contains_key(id))
        };
        self.findings.failing().filter(|id| self.searches_unasked && !is_settled(id)).cloned().collect()
    }

    /// Takes the next step, once a job has ended and has started no other. That may be a command, which interrupts a pass
    /// and does not end it.
    pub fn go_on(&mut self) {
        if self.problem.is_some() || !self.allows(Trigger::Save) || self.half_typed().is_some() {
            self.pass = None;
            return;
        }
        let is_owed = self.pass.is_some() || self.allows(Trigger::Edit);
        if self.overview.is_confirmed || !is_owed {
            return self.end_pass();
        }
        match self.pass.as_ref().map(|pass| pass.step) {
            None => self.run_urgent(Trigger::Edit),
            Some(Step::Urgent) if self.overview.has_due => self.run_step(Step::Due.into()),
            // The next save must not go without a worker for as long as the whole suite takes.
            Some(Step::Urgent | Step::Due) => self.tend(|workspace, _| workspace.run_all()),
            Some(Step::All { slice }) => self.run_step(Step::All { slice: slice + 1 }.into()),
        }
    }

    fn run_all(&mut self) {
        if self.schedule.is_waiting() {
            // An edit has waited for the worker, and gets its answer first.
            self.pass = None;
            self.schedule.run_later(Instant::now());
        } else {
            self.run_step(Step::All { slice: 0 }.into());
        }
    }

    fn end_pass(&mut self) {
        // A change that came in the middle of the pass has no trigger left if one of its steps began after it.
        let has_more = self.overview.has_incidental_change || self.doubts.are_open();
        if self.pass.take().is_some() && has_more && self.schedule.is_empty() {
            self.schedule.take_incidental(std::slice::from_ref(&self.files.root.real));
        }
        self.tend(|workspace, is_warm| {
            if is_warm {
                workspace.editor.log("A worker is warm for the next save.");
            }
        });
    }

    /// `then` is told whether a worker is waiting.
    fn tend(&mut self, then: impl FnOnce(&mut Workspace, bool) + 'static) {
        self.update_view();
        let mut groups = BTreeSet::new();
        let shown = self.view.failures.iter().filter(|failure| !self.choices.muted.contains(&failure.id));
        let failing = shown.filter(|failure| failure.group.is_none_or(|group| groups.insert(group))).map(|failure| {
            let causes = self.view.causes_of(&[failure]).into_iter().map(|cause| cause.location());
            (failure.id.clone(), causes.chain([failure.location()]).collect::<Vec<Location>>())
        });
        let failing: Vec<_> = failing.take(WATCHED).collect();
        let (near, snapshot) = (self.recent.clone(), self.files.snapshot());
        let live = self.live.clone();
        self.chore::<(), _>(move |job, older, _| {
            older();
            live.prewarm(job, near.as_ref(), &failing)
        })
        .then(move |workspace, values| {
            let is_warm = values.is_some();
            if let Some(values) = values {
                workspace.findings.take_values(values, &snapshot, &mut workspace.files);
                workspace.refresh();
            }
            then(workspace, is_warm);
        });
    }

    /// Looks for a fix. An earlier one that still applies is proven again, and if it is enough there is no search.
    pub fn find_fix(&mut self, tests: Vec<TestId>, asked: bool) {
        let fix = self.findings.fix.as_ref().filter(|fix| tests.iter().all(|id| fix.verified.targets().contains(id)));
        let Some(patch) = fix.and_then(|fix| fix.rebased(&self.files)) else {
            return self.start(Run::new(Task::Fix, tests, asked));
        };
        let known = fix.map(|fix| fix.left_red.clone()).filter(|_| !asked).unwrap_or_default();
        let prove = Run::new(Task::Verify(Proposal::Patch(patch)), tests.clone(), asked);
        self.start(prove.then(move |workspace, finished| {
            let report = &finished.report;
            let settled = |id: &TestId| {
                let spared = workspace.choices.muted.contains(id) || (!asked && workspace.is_spared(id));
                spared || known.contains(id) || report.targets.contains(id) || !(tests.is_empty() || tests.contains(id))
            };
            if finished.verified.is_none() {
                workspace.findings.fix = None;
            } else if report.failures.iter().all(|failure| settled(&failure.id)) {
                return;
            }
            workspace.start(Run::new(Task::Fix, tests, asked));
        }));
    }

    /// Proves a withdrawn fix again, if it still applies.
    fn prove_after_typing(&mut self) {
        let fix = self.findings.fix.as_ref().filter(|fix| !fix.is_current(&self.files));
        let Some(patch) = fix.and_then(|fix| fix.rebased(&self.files)) else { return };
        let prove = Run::new(Task::Verify(Proposal::Patch(patch)), Vec::new(), false);
        self.start(Run { adopt: Adopt::GoodNews, ..prove });
    }
}
