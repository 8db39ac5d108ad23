//! The cold runs of live tracking, and what the first run of any other job adds to the map.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use redgreen_core::{Cancel, Outcome, RelPath, Report, Scope, ScopeKind, SourceText, Stage, Status, TestCounts};
use redgreen_runners::{Run, RunRequest};

use super::map::Map;
use super::plan::Batch;
use super::{State, Tracker};
use crate::error::EngineError;
use crate::observe;
use crate::project::{Project, RunSource};

/// The cold runs that follow a change, in their order. A step that has nothing to run gives way to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Step {
    /// In a long suite, the tests that the user is waiting for.
    #[default]
    Urgent,
    /// All that the map has as due.
    Due,
    /// Every test. `slice` counts the runs of this step that the time limit has cut short.
    All { slice: u32 },
}

/// Which tests a run is to take.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    pub step: Step,
    /// The file that the user is in.
    pub near: Option<RelPath>,
    /// All are due, as anything may have changed unseen: a dependency, a tool or the date.
    pub afresh: bool,
    /// The failing tests are due even if no file has changed, as the user may have mended something else.
    pub failing_too: bool,
}

impl From<Step> for Focus {
    fn from(step: Step) -> Focus {
        Focus { step, ..Focus::default() }
    }
}

impl Focus {
    fn slice(&self) -> u32 {
        match self.step {
            Step::All { slice } => slice,
            Step::Urgent | Step::Due => 0,
        }
    }

    /// Each slice gets twice the time of the last, so that a slow build or test cannot keep the suite from its end.
    fn time_limit(&self, first: Duration) -> Duration {
        first.saturating_mul(2_u32.saturating_pow(self.slice()))
    }

    fn take_doubts(&self, state: &mut State) {
        if self.afresh {
            state.map.doubt_all();
            state.package_folders = None;
        }
        if self.step == Step::Urgent && state.map.has_incidental_change {
            state.map.unconfirm();
        }
        if self.failing_too {
            for test in state.map.tests.values_mut().filter(|test| test.status == Status::Failed) {
                test.ran = 0;
            }
        }
    }

    fn pick(&self, map: &Map, project: &Project) -> Option<Batch> {
        let all = || map.all(self.time_limit(project.settings.proof_budget), self.slice() > 0);
        let due = || map.spares_little().then(all).flatten().or_else(|| map.rest()).or_else(all);
        match self.step {
            Step::Urgent => {
                let test_files: Vec<RelPath> =
                    map.files.keys().filter(|file| project.suite.is_test_file(file)).cloned().collect();
                map.urgent(self.near.as_ref(), &test_files).or_else(due)
            }
            Step::Due => due(),
            Step::All { .. } => all(),
        }
    }
}

/// Runs the tests of one step. The report holds only those, and nothing if there are none.
pub(crate) fn track(live: &Tracker, project: &Project, focus: &Focus, report: &mut Report) -> Result<Run, EngineError> {
    let job = project.job;
    job.events.stage(Stage::Observe);
    let batch = live.synced(project, |state| {
        focus.take_doubts(state);
        focus.pick(&state.map, project)
    });
    let Some(batch) = batch else {
        report.end(Outcome::Passing, "No test is affected.");
        return Ok(Run::default());
    };
    let request = RunRequest {
        patch: project.tree.patch.clone(),
        // Type checks and the like concern a project as a whole.
        proof: batch.tests.is_none(),
        tests: batch.tests,
        skip: batch.skip,
        coverage: true,
        first: true,
        deadline: Some(Instant::now() + focus.time_limit(project.settings.proof_budget)),
        // What a cancelled run has seen is kept, or a long suite would never be mapped between two saves.
        stop: job.cancel.clone(),
        events: job.events.clone(),
        ..RunRequest::default()
    };
    let run = project.suite.run(&request, &Cancel::default())?;
    let is_whole = request.tests.is_none() && request.skip.is_empty();
    let (known, is_confirmed) = live.recorded(project, &request, &run, |state| {
        state.whole = (is_whole && !run.cut_short).then(|| run.clone());
        state.map.is_confirmed |= batch.confirms && !run.cut_short;
        (state.map.counts(), state.map.is_confirmed)
    });
    job.cancel.check()?;
    if is_whole && !run.cut_short {
        observe::require_tests(project, &run)?;
    }
    if !run.cut_short {
        crate::project::green_state::note(project, &run);
    }

    let tests = run.counts();
    (report.tests, report.failures) = (tests, run.failures().map(observe::failure).collect());
    report.warnings.extend(run.left_out.iter().cloned());
    let others = (known.passed + known.failed + known.skipped).saturating_sub(run.results.len());
    if others > 0 || !is_confirmed {
        report.scope = Scope { kind: ScopeKind::Affected, not_run: others.max(run.unreached) };
    }
    let (outcome, reason) = match observe::failing(report) {
        Some(reason) => (Outcome::Failing, reason),
        None if !is_confirmed && tests.passed == 0 => (Outcome::Passing, "More tests are still to run.".to_owned()),
        None if !is_confirmed => (Outcome::Passing, format!("{}; the others are still to run.", passing(tests))),
        None if known.failed > 0 => (Outcome::Passing, format!("{}; {} still failing.", passing(known), known.failed)),
        None => (Outcome::Passing, format!("{}.", passing(known))),
    };
    report.end(outcome, reason);
    Ok(run)
}

impl RunSource for Tracker {
    fn run(&self, project: &Project, request: &RunRequest) -> Result<Run, EngineError> {
        if request.first && request.patch == project.tree.patch {
            self.first_run(project, request, |request| project.run_installing(request))
        } else {
            project.run_installing(request)
        }
    }
}

impl Tracker {
    /// The first run of a job that is about the user's own tree. `run` performs it.
    pub(crate) fn first_run(
        &self,
        project: &Project,
        request: &RunRequest,
        run: impl FnOnce(&RunRequest) -> Result<Run, EngineError>,
    ) -> Result<Run, EngineError> {
        let may_spare = project.job.background && request.tests.is_none();
        let (whole, around) = self.synced(project, |state| {
            if state.map.has_incidental_change && !project.job.background {
                state.map.unconfirm();
            }
            let is_unchanged = state.map.is_confirmed && !state.map.has_incidental_change;
            let whole = state.whole.take().filter(|_| may_spare && is_unchanged);
            (whole, may_spare.then(|| state.map.around_failures()).flatten())
        });
        if let Some(whole) = whole {
            return Ok(whole);
        }
        let is_narrowed = around.is_some();
        let request = RunRequest { tests: around.or_else(|| request.tests.clone()), ..request.clone() };
        let mut run = run(&request)?;
        let known = self.recorded(project, &request, &run, |state| state.map.tests.len());
        if is_narrowed {
            (run.cut_short, run.unreached) = (true, known.saturating_sub(run.results.len()));
        }
        Ok(run)
    }

    fn synced<T>(&self, project: &Project, then: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state(project.job);
        let basis = state.map.basis;
        state.map.sync(project);
        if self.has_unseen_change.swap(false, Ordering::SeqCst) {
            state.map.unconfirm();
            state.package_folders = None;
        }
        let text = |(file, text): (&RelPath, &String)| (file.clone(), SourceText::from(text.as_str()));
        state.texts = project.job.buffers.iter().map(text).collect();
        let result = then(&mut state);
        if state.package_folders.is_none() || state.map.basis != basis {
            state.package_folders = Some(project.suite.package_folders());
        }
        result
    }

    fn recorded<T>(&self, project: &Project, request: &RunRequest, run: &Run, then: impl FnOnce(&mut State) -> T) -> T {
        // Parsing is slow, and a glance may be waiting for the map.
        let covered = run.results.values().map(|result| &result.coverage).chain([&run.load_coverage]);
        covered.flat_map(|coverage| coverage.files()).for_each(|(file, _)| drop(project.tree.source(file)));
        let mut state = self.state(project.job);
        state.map.record(&project.tree, request, run);
        if request.tests.is_none() && !run.cut_short {
            state.left_out.clone_from(&run.left_out);
        }
        for (id, test) in state.map.tests.iter_mut().filter(|(_, test)| test.status == Status::Failed) {
            test.rerun = project.suite.rerun_command(id);
        }
        let result = then(&mut state);
        self.keep(project, state);
        result
    }
}

fn passing(tests: TestCounts) -> String {
    if tests.passed == 1 { "1 test passes".to_owned() } else { format!("{} tests pass", tests.passed) }
}
