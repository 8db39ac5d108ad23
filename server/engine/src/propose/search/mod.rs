//! Looks for the change that turns each group of failures green, with a warm worker on each core.
//!
//! Invariant: what this module finds is a [`PassingCandidate`], never a fix. Only the challenge and the proof make it one.

mod calibrate;
mod contenders;
mod evaluate;
mod group;
mod open;
mod pairs;
mod propose;
mod queue;
mod searcher;
mod shared;
mod steadiness;
mod value_guided;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use redgreen_core::{Cancel, Event, RelPath, Stats, TestId, TestResult};
use redgreen_repair::{Candidate, Vocabulary};
use redgreen_runners::{Role, Run};

pub(crate) use self::contenders::PinnedCandidate;
use self::group::{GroupSearch, Survivor, Trust};
pub(crate) use self::propose::propose;
use self::searcher::Searcher;
use self::shared::{Shared, State};
use crate::error::EngineError;
use crate::locate::{Group, Support};
use crate::project::tree::Tree;
use crate::project::{Project, side_by_side};
use crate::propose::coordinator::Round;
use crate::trial::{TrialRunner, WorkerPool};

/// How many of the tests that a failed proof has broken are tried first from then on.
const MAX_NOTED_REJECTIONS: usize = 3;
/// The time of all threads together for looking for a survivor's less likely rivals.
const PLAIN_RUNS_FOR_RIVALS: f64 = 2.0;
/// Where trials are quick, their number is the limit, so that the machine's load does not decide the outcome.
const LEAST_TIME_FOR_RIVALS: Duration = Duration::from_secs(3);

/// A candidate that has survived its trials.
#[derive(Clone)]
pub(crate) struct PassingCandidate {
    group: usize,
    site: usize,
    pub file: RelPath,
    pub candidate: Arc<Candidate>,
    /// The test that it was found with.
    pub test: TestId,
}

impl PassingCandidate {
    fn of(group: usize, search: &GroupSearch, survivor: &Survivor) -> PassingCandidate {
        PassingCandidate {
            group,
            site: survivor.site,
            file: search.group.sites[survivor.site].file().clone(),
            candidate: survivor.candidate.clone(),
            test: search.group.failures[0].clone(),
        }
    }
}

/// What a search came to, beyond its passing candidates.
#[derive(Default)]
pub(crate) struct Summary {
    pub groups: Vec<Group>,
    /// Tests that do not fail alone as they did in the suite.
    pub unsteady: Vec<TestId>,
    pub withheld: usize,
    /// For each group, why the first survivor that the challenge has ruled out will not do.
    pub ruled_out: Vec<String>,
    /// The operators whose candidates were proven.
    pub operators: Vec<String>,
    /// The time ran out before the candidates did.
    pub unfinished: bool,
    /// It was not the budget that ran out, but the hope.
    pub has_stopped_early: bool,
    pub warnings: Vec<String>,
}

/// What the search of one runner's tests needs for as long as it lasts.
pub(crate) struct SearchContext {
    tests: Vec<TestId>,
    vocabulary: Vocabulary,
}

impl SearchContext {
    /// `groups` are all of one runner.
    pub fn new(project: &Project, tree: &Tree, run: &Run, groups: &[Group]) -> SearchContext {
        let suspects = suspect_files(groups);
        let others =
            run.loaded.iter().filter(|file| project.suite.role(file) == Role::Source && !suspects.contains(file));
        let sources = suspects.iter().copied().chain(others).filter_map(|file| tree.source(file));
        SearchContext { tests: tests_to_try(project, run, groups), vocabulary: Vocabulary::new(sources) }
    }
}

fn suspect_files(groups: &[Group]) -> BTreeSet<&RelPath> {
    groups.iter().flat_map(|group| &group.sites).map(|site| site.file()).collect()
}

/// The failures, and the passing tests that run a suspect's file.
fn tests_to_try(project: &Project, run: &Run, groups: &[Group]) -> Vec<TestId> {
    let mut tests: Vec<TestId> = groups.iter().flat_map(|group| group.failures.iter().cloned()).collect();
    let runner = tests.first().and_then(|test| project.suite.runner_of(test));
    let suspects = suspect_files(groups);
    for test in run.passes() {
        let runs_a_suspect = test.coverage.files().any(|(file, _)| suspects.contains(file));
        if runs_a_suspect && project.suite.runner_of(&test.id) == runner {
            tests.push(test.id.clone());
        }
    }
    tests
}

/// Leaves a worker in `pool`, ahead of the search of these groups. If none starts, the search finds that out for itself.
pub(crate) fn start_worker(project: &Project, run: &Run, groups: &[Group], pool: &WorkerPool) {
    let Some(groups) = by_runner(project, groups.to_vec()).pop() else { return };
    if suspect_files(&groups).is_empty() {
        return;
    }
    let tests = tests_to_try(project, run, &groups);
    let mut runner = TrialRunner::new(project, &project.tree, &tests).sharing(pool);
    if runner.warm_up(&project.job.cancel).is_ok() {
        runner.release();
    }
}

pub(crate) struct Search<'a> {
    project: &'a Project<'a>,
    shared: Shared<'a>,
    /// One for each thread.
    runners: Vec<TrialRunner<'a>>,
    /// Its link to the coordinator, which may take cores away from it or end it.
    round: Option<&'a Round<'a>>,
}

impl<'a> Search<'a> {
    pub fn new(
        project: &'a Project<'a>,
        tree: &'a Tree,
        run: &'a Run,
        context: &'a SearchContext,
        groups: Vec<Group>,
        round: Option<&'a Round<'a>>,
    ) -> Search<'a> {
        let mut passing: Vec<&TestResult> =
            context.tests.iter().filter(|id| run.passed(id)).map(|id| &run.results[id]).collect();
        passing.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let weights = round.map(Round::operator_weights).unwrap_or_default();
        let time_for_rivals = LEAST_TIME_FOR_RIVALS.max(Duration::from_secs_f64(run.seconds * PLAIN_RUNS_FOR_RIVALS));
        let groups =
            groups.into_iter().map(|group| GroupSearch::new(group, weights.clone(), time_for_rivals)).collect();
        let shared = Shared {
            run,
            passing,
            vocabulary: &context.vocabulary,
            state: Mutex::new(State::new(groups, round.and_then(Round::patience))),
            changed: Condvar::new(),
        };
        let mut runners = Vec::new();
        for _ in 0..project.settings.workers {
            let runner = TrialRunner::new(project, tree, &context.tests);
            runners.push(match round {
                Some(round) => runner.sharing(round.workers()),
                None => runner,
            });
        }
        Search { project, shared, runners, round }
    }

    /// Searches until every group has its likeliest survivor, no candidate is left, or `time` has passed.
    ///
    /// Once a quarter of the time is gone, a group that has its fix no longer waits for those that may have none.
    /// What it takes is taken off `time`, but for the time in which the coordinator leaves it no core.
    pub fn advance(&mut self, time: &mut Duration, stats: &mut Stats) -> Result<Vec<PassingCandidate>, EngineError> {
        let has_sites = self.shared.state.lock().groups.iter().any(|search| !search.group.sites.is_empty());
        if has_sites {
            self.run_threads(time, stats.trials)?;
        }
        self.project.job.cancel.check()?;
        let mut state = self.shared.state.lock();
        state.move_stats(stats);
        let is_early = !time.is_zero() && state.has_solved_group();
        let mut found = Vec::new();
        for (index, search) in state.groups.iter().enumerate() {
            if let Some(best) = search.best()
                && (!is_early || search.is_solved())
            {
                found.push(PassingCandidate::of(index, search, best));
            }
        }
        Ok(found)
    }

    /// Runs a searcher on each core, while this thread keeps the time.
    fn run_threads(&mut self, time: &mut Duration, earlier_trials: u64) -> Result<(), EngineError> {
        let Search { project, shared, runners, round } = self;
        // Ends what is under way, such as a worker's start, once nothing more is wanted of it.
        let stop = project.job.cancel.child();
        let search = |(thread, runner): (usize, &mut TrialRunner<'a>)| {
            let _stop_all = StopOnDrop { stop: &stop, changed: &shared.changed };
            match Searcher::new(shared, runner, &stop).run(thread, *round) {
                Err(_) if stop.is_cancelled() => Ok(()),
                ended => ended,
            }
        };
        std::thread::scope(|scope| {
            let searchers = scope.spawn(|| side_by_side(runners.iter_mut().enumerate(), search));
            keep_time(project, shared, *round, &stop, time, earlier_trials);
            stop.cancel();
            searchers.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).into_iter().collect()
        })
    }

    /// Drops a candidate that the proof has turned down. The tests that it broke are tried first from now on.
    pub fn refute(&mut self, refuted: &PassingCandidate, broken: &[TestId], why: &str) {
        let search = &mut self.shared.state.lock().groups[refuted.group];
        search.remove_survivor(&refuted.candidate);
        for test in broken.iter().take(MAX_NOTED_REJECTIONS) {
            search.guards.note_rejection(test);
        }
        if search.survivors.iter().all(|survivor| survivor.site != refuted.site) {
            let title = &refuted.candidate.title;
            let text = format!("the change \u{201c}{title}\u{201d} makes the test pass, but fails the proof: {why}");
            let site = &mut search.group.sites[refuted.site];
            site.support = Support::Nothing;
            site.supported(Support::NearMiss, text);
        }
    }

    /// Notes the candidates that the proof has accepted, and ends the search of each group whose test is among its
    /// `targets`.
    pub fn confirm(&mut self, proven: &[PassingCandidate], targets: &[TestId]) {
        let State { groups, patience, .. } = &mut *self.shared.state.lock();
        if groups.iter().any(|search| !search.is_over && targets.contains(&search.group.failures[0])) {
            *patience = self.round.and_then(Round::patience);
        }
        for passing in proven {
            let text = format!("the change \u{201c}{}\u{201d} passes the proof", passing.candidate.title);
            groups[passing.group].group.sites[passing.site].supported(Support::Proven, text);
        }
        for search in groups {
            search.is_over |= targets.contains(&search.group.failures[0]);
        }
    }

    fn is_over(&self, passing: &PassingCandidate) -> bool {
        self.shared.state.lock().groups[passing.group].is_over
    }

    pub fn groups(&self) -> Vec<Group> {
        self.shared.state.lock().groups.iter().map(|search| search.group.clone()).collect()
    }

    /// Ends the workers, and adds what was found to `summary`.
    pub fn finish(self, summary: &mut Summary) {
        if let Some(fault) = self.runners.iter().find_map(|runner| runner.fault.as_ref()) {
            summary.warnings.push(format!("The search was slow, as no warm worker would start: {fault}."));
        }
        let state = self.shared.state.into_inner();
        summary.has_stopped_early |= state.is_out_of_patience();
        for search in state.groups {
            match search.trust {
                Trust::Unsteady => summary.unsteady.push(search.group.failures[0].clone()),
                _ => summary.unfinished |= !search.is_over && !search.is_exhausted(),
            }
            summary.withheld += search.withheld;
            summary.ruled_out.extend(search.ruled_out);
            summary.groups.push(search.group);
        }
    }
}

/// Counts `time` down and reports progress, until the search is to end.
fn keep_time(
    project: &Project,
    shared: &Shared,
    round: Option<&Round>,
    stop: &Cancel,
    time: &mut Duration,
    earlier_trials: u64,
) {
    let early_end = *time * 3 / 4;
    let mut last_tick = Instant::now();
    while !stop.is_cancelled() && !time.is_zero() && !round.is_some_and(Round::is_outdated) {
        let mut state = shared.state.lock();
        shared.wait(&mut state);
        if round.is_none_or(|round| round.cores() > 0) {
            *time = time.saturating_sub(last_tick.elapsed());
            state.patience = state.patience.map(|left| left.saturating_sub(last_tick.elapsed()));
        }
        last_tick = Instant::now();
        if state.is_out_of_patience() || (*time < early_end && state.has_solved_group()) {
            return;
        }
        if let Some(round) = round {
            round.review(state.groups.iter_mut().map(|search| &mut search.group).collect());
        }
        for search in &mut state.groups {
            search.take_in_sites();
        }
        let trials = earlier_trials + state.stats.trials;
        drop(state);
        project.job.events.emit(Event::Trials { trials });
    }
}

/// One thread ending, for whatever reason, ends them all.
struct StopOnDrop<'a> {
    stop: &'a Cancel,
    changed: &'a Condvar,
}

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.stop.cancel();
        self.changed.notify_all();
    }
}

/// Splits groups by the runner of their tests, since one worker serves one runner.
pub(crate) fn by_runner(project: &Project, groups: Vec<Group>) -> Vec<Vec<Group>> {
    let mut runners: BTreeMap<Option<usize>, Vec<Group>> = BTreeMap::new();
    for mut group in groups {
        let runner = project.suite.runner_of(&group.failures[0]);
        group.failures.retain(|test| project.suite.runner_of(test) == runner);
        runners.entry(runner).or_default().push(group);
    }
    runners.into_values().collect()
}
