//! The steps that follow a save: a warm glance, the urgent tests, a search, the other tests, and a worker for next time.
//!
//! Invariant: each step is a job of its own and the next is chosen when it has ended, so a newer edit or a command
//! needs only to replace the running one.

use std::collections::BTreeSet;
use std::time::Duration;

use redgreen_core::{Location, Outcome, TestId};
use redgreen_engine::live::{Focus, Sight};
use redgreen_engine::{Finished, Proposal, Task};

use crate::files::Snapshot;
use crate::jobs::{Adopt, Run};
use crate::schedule::Trigger;
use crate::workspace::Workspace;

/// What the tests of one pass may take in all.
const TEST_TIME: Duration = Duration::from_secs(30);
/// How many failing tests have their values recorded.
const WATCHED: usize = 5;

/// The unasked work for one state of the files.
pub struct Pass {
    /// The user has only typed, so what comes of it is no reason to speak.
    pub is_quiet: bool,
    spent: Duration,
    /// Another run of the tests that are due may get further.
    may_go_on: bool,
    searched: BTreeSet<TestId>,
}

impl Workspace {
    /// `must_run` goes on to a cold run whatever the glance shows.
    pub fn begin_pass(&mut self, trigger: Trigger, must_run: bool) {
        let snapshot = self.files.snapshot();
        self.chore(move |job, older, tell| {
            let Some(live) = &job.live else { return None };
            let glance = || live.glance(job, &|sight| tell(sight.clone()));
            // The worker may be in the hands of the job that this one replaces.
            glance().or_else(|| older().then(glance).flatten())
        })
        .hearing(move |workspace, sight| workspace.take_sight(&sight, &snapshot))
        .then(move |workspace, news| {
            // If no worker was waiting, the next one would take the edit for how things have always been.
            if must_run || news != Some(false) {
                workspace.run_urgent(trigger);
            } else {
                workspace.prove_after_typing();
            }
        });
    }

    fn take_sight(&mut self, sight: &Sight, snapshot: &Snapshot) {
        self.findings.take(&sight.failures, |id| sight.passed.contains(id), snapshot, &mut self.files);
        self.findings.locate(&sight.suspects, &sight.groups, snapshot, &mut self.files);
        self.tests_changed();
    }

    fn run_urgent(&mut self, trigger: Trigger) {
        let is_quiet = trigger == Trigger::Edit;
        self.pass = Some(Pass { is_quiet, spent: Duration::ZERO, may_go_on: true, searched: BTreeSet::new() });
        // A search starts with a run of its own, which in a quick suite is all that is needed.
        if !(self.overview.is_quick && self.has_run && self.search()) {
            let (afresh, failing_too) = (!self.has_run, trigger == Trigger::Save);
            self.run_due(Focus { near: self.recent.clone(), urgent: true, afresh, failing_too, ..Focus::default() });
        }
    }

    fn run_due(&mut self, focus: Focus) {
        let urgent = focus.urgent;
        self.start(Run::new(Task::Track(focus), Vec::new(), false).then(move |workspace, finished| {
            workspace.has_run |= !finished.results.is_empty();
            if let Some(pass) = &mut workspace.pass {
                pass.spent += Duration::from_secs_f64(finished.report.stats.seconds);
                let got_further = !finished.results.is_empty() && (urgent || finished.report.failures.is_empty());
                pass.may_go_on = got_further && pass.spent < TEST_TIME;
            }
            if finished.report.outcome.exit_code() <= 1 {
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
        self.findings.failing().filter(|id| !is_settled(id)).cloned().collect()
    }

    /// Takes the next step, once a job has ended and has started no other.
    pub fn go_on(&mut self, finished: &Finished) {
        let is_sound = finished.report.outcome.exit_code() <= 1 || finished.report.outcome == Outcome::BadInput;
        match self.pass.as_ref().filter(|pass| is_sound && pass.may_go_on && self.overview.has_work) {
            Some(pass) => self.run_due(Focus { spent: pass.spent, ..Focus::default() }),
            None => {
                self.pass = None;
                if is_sound && self.allows(Trigger::Save) {
                    self.tend();
                }
            }
        }
    }

    fn tend(&mut self) {
        self.update_view();
        let mut groups = BTreeSet::new();
        let shown = self.view.failures.iter().filter(|failure| !self.choices.muted.contains(&failure.id));
        let failing = shown.filter(|failure| failure.group.is_none_or(|group| groups.insert(group))).map(|failure| {
            let causes = self.view.causes_of(&[failure]).into_iter().map(|cause| cause.location());
            (failure.id.clone(), causes.chain([failure.location()]).collect::<Vec<Location>>())
        });
        let failing: Vec<_> = failing.take(WATCHED).collect();
        let (near, snapshot) = (self.recent.clone(), self.files.snapshot());
        self.chore::<(), _>(move |job, older, _| {
            older();
            job.live.as_ref()?.tend(job, near.as_ref(), &failing)
        })
        .then(move |workspace, values| {
            let Some(values) = values else { return };
            workspace.findings.take_values(values, &snapshot, &mut workspace.files);
            workspace.refresh();
            workspace.editor.log("A worker is warm for the next save.");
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
