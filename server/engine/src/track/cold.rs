//! The cold runs of live tracking, and what the first run of any other job adds to the map.

use std::sync::atomic::Ordering;
use std::time::Instant;

use redgreen_core::{Cancel, Outcome, Report, Scope, ScopeKind, SourceText, Stage, Status, TestCounts};
use redgreen_runners::{Run, RunRequest};
use tracing::{debug, info};

use super::plan::{self, Focus, Step};
use super::{Tracker, TrackerState, store_map};
use crate::error::EngineError;
use crate::observe;
use crate::project::{Project, RunSource, green_state};

/// Runs the tests of one step. The report holds only those, and nothing if there are none.
pub(crate) fn track(
    tracker: &Tracker,
    project: &Project,
    focus: &Focus,
    report: &mut Report,
) -> Result<Run, EngineError> {
    let job = project.job;
    let budget = project.settings.proof_budget;
    job.events.stage(Stage::Observe);
    let batch = tracker.sync(project, |state| {
        make_due(state, focus);
        plan::next_batch(&state.map, focus, budget, &|file| project.suite.is_test_file(file))
    });
    let Some(batch) = batch else {
        info!(step = ?focus.step, "nothing runs, as every test has run since the last change");
        report.end(Outcome::Passing, "No test is affected.");
        return Ok(Run::default());
    };
    let files = batch.tests.as_ref().map(Vec::len);
    info!(step = ?focus.step, files, left_out = batch.skip.len(), "running {}", batch.reason);
    let request = RunRequest {
        patch: project.tree.patch.clone(),
        // Type checks and the like concern a project as a whole.
        proof: batch.tests.is_none(),
        tests: batch.tests,
        skip: batch.skip,
        coverage: true,
        first: true,
        deadline: Some(Instant::now() + focus.time_limit(budget)),
        // What a cancelled run has seen is kept, or a long suite would never be mapped between two saves.
        stop: job.cancel.clone(),
        events: job.events.clone(),
        ..RunRequest::default()
    };
    let run = project.suite.run(&request, &Cancel::default())?;
    let is_whole = request.tests.is_none() && request.skip.is_empty() && !run.cut_short;
    let (known, is_confirmed) = tracker.record(project, &request, &run, |state| {
        state.whole = if is_whole { Some(run.clone()) } else { None };
        state.map.is_confirmed |= batch.confirms && !run.cut_short;
        (state.map.counts(), state.map.is_confirmed)
    });
    info!(
        tests = run.results.len(),
        cut_short = run.cut_short,
        is_confirmed,
        seconds = run.seconds,
        "the run has ended"
    );
    job.cancel.check()?;
    if is_whole {
        observe::require_tests(project, &run)?;
    }
    if !run.cut_short {
        green_state::note(project, &run);
    }
    conclude(report, &run, known, is_confirmed);
    Ok(run)
}

/// Makes the tests due that the editor asks for, whatever the files say.
fn make_due(state: &mut TrackerState, focus: &Focus) {
    if focus.afresh {
        debug!("all tests are due, as anything may have changed unseen");
        state.map.invalidate_all();
        state.package_folders = None;
    }
    if (focus.step == Step::Urgent || focus.failing_too) && state.map.has_incidental_change {
        debug!("all tests are to run again, for a change that no test is known to use");
        state.map.unconfirm();
    }
    if focus.failing_too {
        for test in state.map.tests.values_mut().filter(|test| test.status == Status::Failed) {
            test.ran = 0;
        }
    }
}

/// `known` counts all tests of the map, and `is_confirmed` says that none is left to run.
fn conclude(report: &mut Report, run: &Run, known: TestCounts, is_confirmed: bool) {
    report.tests = run.counts();
    report.failures = run.failures().map(observe::failure).collect();
    report.warnings.extend(run.left_out.iter().cloned());
    let others = (known.passed + known.failed + known.skipped).saturating_sub(run.results.len());
    if others > 0 || !is_confirmed {
        report.scope = Scope { kind: ScopeKind::Affected, not_run: others.max(run.unreached) };
    }
    if let Some(reason) = observe::failing(report) {
        report.end(Outcome::Failing, reason);
        return;
    }
    let reason = if !is_confirmed && report.tests.passed == 0 {
        "More tests are still to run.".to_owned()
    } else if !is_confirmed {
        format!("{}; the others are still to run.", passing(report.tests))
    } else if known.failed > 0 {
        format!("{}; {} still failing.", passing(known), known.failed)
    } else {
        format!("{}.", passing(known))
    };
    report.end(Outcome::Passing, reason);
}

fn passing(tests: TestCounts) -> String {
    if tests.passed == 1 { "1 test passes".to_owned() } else { format!("{} tests pass", tests.passed) }
}

impl RunSource for Tracker {
    fn run(&self, project: &Project, request: &RunRequest) -> Result<Run, EngineError> {
        if request.first && request.patch == project.tree.patch {
            self.first_run(project, request)
        } else {
            project.run_installing(request)
        }
    }
}

impl Tracker {
    /// The first run of a job that is about the user's own tree. A background job may do with less than a new run of
    /// the whole suite.
    fn first_run(&self, project: &Project, request: &RunRequest) -> Result<Run, EngineError> {
        let is_background = project.job.background;
        let (reusable, narrowed) = self.sync(project, |state| {
            if state.map.has_incidental_change && !is_background {
                state.map.unconfirm();
            }
            let last = state.whole.take();
            if !is_background || request.tests.is_some() {
                return (None, None);
            }
            let is_unchanged = state.map.is_confirmed && !state.map.has_incidental_change;
            if is_unchanged && last.is_some() { (last, None) } else { (None, plan::around_failures(&state.map)) }
        });
        if let Some(run) = reusable {
            debug!("the last run of the whole suite serves as the first run");
            return Ok(run);
        }
        let mut request = request.clone();
        if let Some(files) = &narrowed {
            debug!(files = files.len(), "the suite is long, so only the tests around the failures run");
            request.tests = Some(files.clone());
        }
        let mut run = project.run_installing(&request)?;
        let known = self.record(project, &request, &run, |state| state.map.tests.len());
        if narrowed.is_some() {
            run.cut_short = true;
            run.unreached = known.saturating_sub(run.results.len());
        }
        Ok(run)
    }

    /// Brings the map in step with the project's files, and calls `then` under the same lock.
    pub(super) fn sync<T>(&self, project: &Project, then: impl FnOnce(&mut TrackerState) -> T) -> T {
        let mut state = self.state(project.job);
        let settings_hash = state.map.settings_hash;
        state.map.sync(project);
        if self.has_unseen_change.swap(false, Ordering::SeqCst) {
            debug!("all tests are to run again, for a change that the map may not see");
            state.map.unconfirm();
            state.package_folders = None;
        }
        let buffers = project.job.buffers.iter();
        state.texts = buffers.map(|(file, text)| (file.clone(), SourceText::from(text.as_str()))).collect();
        let result = then(&mut state);
        if state.package_folders.is_none() || state.map.settings_hash != settings_hash {
            state.package_folders = Some(project.suite.package_folders());
        }
        result
    }

    /// Enters a run in the map, calls `then` under the same lock, and stores the map.
    fn record<T>(
        &self,
        project: &Project,
        request: &RunRequest,
        run: &Run,
        then: impl FnOnce(&mut TrackerState) -> T,
    ) -> T {
        // Parsing is slow, and a quick run may be waiting for the map. So the tree's cache is filled first.
        for coverage in run.results.values().map(|result| &result.coverage).chain([&run.load_coverage]) {
            for (file, _) in coverage.files() {
                project.tree.source(file);
            }
        }
        let mut state = self.state(project.job);
        state.map.record(&project.tree, request, run);
        if request.tests.is_none() && !run.cut_short {
            state.left_out.clone_from(&run.left_out);
        }
        for (id, test) in state.map.tests.iter_mut().filter(|(_, test)| test.status == Status::Failed) {
            test.rerun = project.suite.rerun_command(id);
            test.debug = project.suite.debug_launch(id);
        }
        let result = then(&mut state);
        let map = state.map.clone();
        drop(state);
        store_map(project, map);
        result
    }
}
