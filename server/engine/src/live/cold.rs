//! The cold runs of live tracking, and what the first run of any other job adds to the map.

use std::time::{Duration, Instant};

use redgreen_core::{Cancel, Outcome, RelPath, Scope, ScopeKind, SourceText, Stage, Status};
use redgreen_runners::{Run, RunRequest};

use super::{Live, State};
use crate::session::Session;
use crate::{EngineError, Finished, observe};

/// Which of the tests that are due a run is to take.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    /// The file that the user is in.
    pub near: Option<RelPath>,
    /// In a long suite, only those that the user is waiting for.
    pub urgent: bool,
    /// All are due, as anything may have changed unseen: a dependency, a tool or the date.
    pub afresh: bool,
    /// The failing tests are due even if no file has changed, as the user may have mended something else.
    pub failing_too: bool,
    /// What earlier runs for the same save have taken of the time allowed.
    pub spent: Duration,
}

/// Runs tests that are due. The report holds only those, and nothing if there are none.
pub(crate) fn track(session: &Session, focus: &Focus, finished: &mut Finished) -> Result<(), EngineError> {
    let job = session.job;
    let live = job.live.as_ref().ok_or_else(|| EngineError::Tool("tracking needs a coverage map".to_owned()))?;
    job.events.stage(Stage::Observe);
    let batch = live.synced(session, |state| {
        if focus.afresh {
            state.map.doubt_all();
        }
        let failing = state.map.tests.values_mut().filter(|test| focus.failing_too && test.status == Status::Failed);
        failing.for_each(|test| test.ran = 0);
        let is_test = |file: &&RelPath| focus.urgent && session.suite.is_test_file(file);
        let test_files: Vec<RelPath> = state.map.files.keys().filter(is_test).cloned().collect();
        focus.urgent.then(|| state.map.urgent(focus.near.as_ref(), &test_files)).flatten().or_else(|| state.map.rest())
    });
    let Some(batch) = batch else {
        finished.end(Outcome::Passing, "No test is affected.");
        return Ok(());
    };
    let request = RunRequest {
        patch: session.tree.patch.clone(),
        // Type checks and the like concern a project as a whole.
        proof: batch.tests.is_none(),
        tests: batch.tests,
        skip: batch.skip,
        coverage: true,
        first: true,
        deadline: Some(Instant::now() + session.settings.proof_budget.saturating_sub(focus.spent)),
        // What a cancelled run has seen is kept, or a long suite would never be mapped between two saves.
        stop: job.cancel.clone(),
        events: job.events.clone(),
        ..RunRequest::default()
    };
    let run = session.suite.run(&request, &Cancel::default())?;
    let is_whole = request.tests.is_none() && request.skip.is_empty();
    let (known, due, has_work) = live.recorded(session, &request, &run, |state| {
        state.whole = (is_whole && !run.cut_short).then(|| (identity(session), run.clone()));
        (state.map.tests.len(), state.map.due().count(), state.map.has_work())
    });
    job.cancel.check()?;
    if is_whole {
        observe::require_tests(session, &run)?;
    }
    if !run.cut_short {
        // It is only a place for history to look, so losing it loses no result.
        let _ = crate::history::snapshot::note(session, &run);
    }

    let (report, tests) = (&mut finished.report, run.counts());
    (report.tests, report.failures) = (tests, run.failures().map(observe::failure).collect());
    report.warnings.extend(run.left_out.iter().cloned());
    let others = known.saturating_sub(run.results.len());
    if others > 0 || has_work {
        report.scope = Scope { kind: ScopeKind::Affected, not_run: others.max(run.unreached) };
    }
    let passing = if tests.passed == 1 { "1 test passes".to_owned() } else { format!("{} tests pass", tests.passed) };
    let (outcome, reason) = match observe::failing(report) {
        Some(reason) => (Outcome::Failing, reason),
        None if run.cut_short => (Outcome::Passing, format!("{passing}; the time ran out, and the next run goes on.")),
        None if others > due && !has_work => (Outcome::Passing, format!("{passing}; {others} more need no new run.")),
        None => (Outcome::Passing, format!("{passing}.")),
    };
    finished.results = run.results.values().map(|result| (result.id.clone(), result.status)).collect();
    finished.end(outcome, reason);
    Ok(())
}

impl Live {
    /// The first run of a job that is about the user's own tree. `run` performs it.
    pub(crate) fn first_run(
        &self,
        session: &Session,
        request: &RunRequest,
        run: impl FnOnce(&RunRequest) -> Result<Run, EngineError>,
    ) -> Result<Run, EngineError> {
        let may_spare = session.job.unasked && request.tests.is_none();
        let (whole, around) = self.synced(session, |state| {
            let whole = state.whole.take().filter(|(tree, _)| may_spare && *tree == identity(session));
            (whole, may_spare.then(|| state.map.around_failures()).flatten())
        });
        if let Some((_, whole)) = whole {
            return Ok(whole);
        }
        let is_narrowed = around.is_some();
        let request = RunRequest { tests: around.or_else(|| request.tests.clone()), ..request.clone() };
        let mut run = run(&request)?;
        let known = self.recorded(session, &request, &run, |state| state.map.tests.len());
        if is_narrowed {
            (run.cut_short, run.unreached) = (true, known.saturating_sub(run.results.len()));
        }
        Ok(run)
    }

    fn synced<T>(&self, session: &Session, then: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state(session.job);
        state.map.sync(session);
        let text = |(file, text): (&RelPath, &String)| (file.clone(), SourceText::from(text.as_str()));
        state.texts = session.job.buffers.iter().map(text).collect();
        then(&mut state)
    }

    fn recorded<T>(&self, session: &Session, request: &RunRequest, run: &Run, then: impl FnOnce(&mut State) -> T) -> T {
        // Parsing is slow, and a glance may be waiting for the map.
        let covered = run.results.values().map(|result| &result.coverage).chain([&run.load_coverage]);
        covered.flat_map(|coverage| coverage.files()).for_each(|(file, _)| drop(session.tree.source(file)));
        let mut state = self.state(session.job);
        state.map.record(&session.tree, request, run);
        for (id, test) in state.map.tests.iter_mut().filter(|(_, test)| test.status == Status::Failed) {
            test.rerun = session.suite.rerun_command(id);
        }
        let result = then(&mut state);
        self.keep(session.job, state);
        result
    }
}

/// Names all that a run depends on, as far as redgreen can see it.
fn identity(session: &Session) -> String {
    let (settings, patch) = (&session.settings.runner, session.tree.patch.to_diff());
    redgreen_core::digest(format!("{} {settings:?} {patch}", session.mirror.snapshot()))
}
