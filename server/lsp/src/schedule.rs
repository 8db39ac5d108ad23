//! Decides what runs, and when, without being asked.
//!
//! Invariant: with `run = "manual"` nothing does. Unasked work never cancels a job that the user has asked for; it
//! waits for its end.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use redgreen_core::{RelPath, SourceText, TestId};
use redgreen_engine::{Proposal, RunMode, Task};
use redgreen_syntax::Source;

use crate::jobs::{Adopt, Run};
use crate::workspace::Workspace;

/// In a suite that takes longer, the failing tests get a run of their own first.
const QUICK_SUITE: Duration = Duration::from_secs(4);

/// Ordered by how much each makes run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trigger {
    /// Typing, which at most has a withdrawn fix proven again.
    Edit,
    Open,
    /// A save, an applied patch or a change on disk.
    Save,
}

impl Trigger {
    /// How long nothing more must happen: editors open and save files in bursts.
    fn pause(self) -> Duration {
        Duration::from_millis(match self {
            Trigger::Edit => 1000,
            Trigger::Open => 300,
            Trigger::Save => 150,
        })
    }
}

#[derive(Default)]
pub struct Schedule {
    waiting: Option<(Trigger, Instant)>,
    /// Only the first file opened starts the tests.
    pub has_opened: bool,
    /// The last complaint about a settings file, so that it is made once.
    complaint: Option<String>,
}

impl Schedule {
    /// Returns whether tests were about to run.
    pub fn clear(&mut self) -> bool {
        self.waiting.take().is_some_and(|(trigger, _)| trigger > Trigger::Edit)
    }
}

impl Workspace {
    pub fn schedule(&mut self, trigger: Trigger) {
        if self.schedule.waiting.is_none_or(|(waiting, _)| waiting <= trigger) {
            self.schedule.waiting = Some((trigger, Instant::now() + trigger.pause()));
        }
    }

    /// When [`Workspace::start_due`] has something to do, unless an event comes first.
    pub fn due(&self) -> Option<Instant> {
        let free = self.overrides.is_some() && self.jobs.running.as_ref().is_none_or(|running| !running.run.asked);
        self.schedule.waiting.filter(|_| free).map(|(_, due)| due)
    }

    pub fn start_due(&mut self) {
        let due = self.due().is_some_and(|due| due <= Instant::now());
        let Some((trigger, _)) = self.schedule.waiting.take_if(|_| due) else { return };
        if !self.allows(trigger) {
            return;
        }
        let live = self.jobs.running.as_ref().filter(|running| running.run.adopt == Adopt::AsTheyCome);
        match live {
            None if trigger == Trigger::Edit => self.prove_after_typing(),
            Some(running) if trigger == Trigger::Edit || self.files.is_current(&running.snapshot) => {}
            _ => self.failing_tests_first(),
        }
    }

    /// Looks for a fix. An earlier one that still applies is proven again, and if it is enough there is no search.
    pub fn find_fix(&mut self, tests: Vec<TestId>, asked: bool) {
        let fix = self.findings.fix.as_ref().filter(|fix| tests.iter().all(|id| fix.verified.targets().contains(id)));
        let Some(patch) = fix.and_then(|fix| fix.rebased(&self.files)) else {
            return self.start(Run::new(Task::Fix, tests, asked));
        };
        let known: BTreeSet<TestId> = self.findings.failing().filter(|_| !asked).cloned().collect();
        let prove = Run::new(Task::Verify(Proposal::Patch(patch)), tests.clone(), asked);
        self.start(prove.then(move |workspace, finished| {
            let report = &finished.report;
            let settled = |id: &TestId| {
                let spared = !asked && workspace.new_tests.spared().contains(id);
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

    fn allows(&mut self, trigger: Trigger) -> bool {
        let settings = self.job().settings();
        let complaint = settings.as_ref().err().map(ToString::to_string);
        if let Some(new) = complaint.as_ref().filter(|_| complaint != self.schedule.complaint) {
            self.warn(new);
        }
        self.schedule.complaint = complaint;
        settings.is_ok_and(|settings| match settings.run {
            RunMode::Auto => true,
            RunMode::Save => trigger == Trigger::Save,
            RunMode::Manual => false,
        })
    }

    fn failing_tests_first(&mut self) {
        // By file, as the user may have renamed or removed a test.
        let files: BTreeSet<RelPath> = self.findings.failing().map(TestId::file).collect();
        let files: Vec<TestId> =
            files.iter().filter(|file| self.files.is_on_disk(file)).map(|file| TestId::new(file.as_str())).collect();
        if files.is_empty() || self.jobs.suite_time.is_some_and(|time| time < QUICK_SUITE) {
            return self.find_fix(Vec::new(), false);
        }
        self.start(Run::new(Task::Test, files, false).then(|workspace, _| {
            // A run that is stopped before its end reaches the failing tests only if they are named.
            let named = workspace.findings.failing().filter(|_| workspace.jobs.cut_short).cloned().collect();
            workspace.find_fix(named, false);
        }));
    }

    fn prove_after_typing(&mut self) {
        let Some(fix) = self.findings.fix.as_ref().filter(|fix| !fix.is_current(&self.files)) else { return };
        let half_typed = self.files.changed_since(&fix.snapshot).any(|file| {
            let source = self.files.text(file).and_then(|text| Source::parse(file.clone(), SourceText::clone(text)));
            source.is_some_and(|source| source.syntax_error().is_some())
        });
        if let Some(patch) = fix.rebased(&self.files).filter(|_| !half_typed) {
            let prove = Run::new(Task::Verify(Proposal::Patch(patch)), Vec::new(), false);
            self.start(Run { adopt: Adopt::GoodNews, ..prove });
        }
    }
}
