//! Looks for the change that turns each group of failures green, with a warm worker on each core.
//!
//! Invariant: what this module finds is a [`PassingCandidate`], never a fix. Only the proof makes it one.

mod deepen;
mod doubt;
mod guard;
mod hunt;
mod pairs;
mod replays;
mod steps;
mod weigh;

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use redgreen_core::{Cancel, Event, RelPath, Rival, Stats, TestId, TestResult};
use redgreen_repair::{Candidate, Vocabulary};
use redgreen_runners::{Role, Run};

use self::hunt::{Hunt, Trust, Work};
use self::steps::Steps;
use crate::challenge::{Comparison, Known, Surveys};
use crate::error::EngineError;
use crate::locate::{Group, Support};
use crate::project::tree::Tree;
use crate::project::{Project, side_by_side};
use crate::propose::coordinator::Round;
use crate::trial::TrialRunner;

const TICK: Duration = Duration::from_millis(100);
/// How far behind a group must be before a lane turns to it, if another lane has loaded its test file.
const AWAY: Duration = Duration::from_millis(500);

/// A candidate that has survived its trials.
#[derive(Clone)]
pub(crate) struct PassingCandidate {
    hunt: usize,
    site: usize,
    pub file: RelPath,
    pub candidate: Arc<Candidate>,
    /// The test that it was found with.
    pub test: TestId,
    pub comparison: Arc<Comparison>,
    pub rival: Option<Rival>,
}

/// What a search came to, beyond its leads.
#[derive(Default)]
pub(crate) struct Summary {
    pub groups: Vec<Group>,
    /// Tests that do not fail alone as they did in the suite.
    pub unsteady: Vec<TestId>,
    pub withheld: usize,
    /// The neighbours of the proven patch, if that is one candidate.
    pub known: Option<Known>,
    /// The operators whose candidates were proven.
    pub operators: Vec<String>,
    /// The time ran out before the candidates did.
    pub unfinished: bool,
    pub warnings: Vec<String>,
}

struct State {
    hunts: Vec<Hunt>,
    /// For each test file, the lane that ran it first.
    homes: HashMap<RelPath, usize>,
    /// Pieces of work under way, each of which may bring more.
    busy: usize,
    stats: Stats,
    /// From the start of the first trial of this round to the end of the last.
    trial_span: Option<(Instant, Instant)>,
}

/// What the lanes share.
struct Shared<'a> {
    run: &'a Run,
    /// The project's passing tests, the quickest first.
    passing: Vec<&'a TestResult>,
    vocabulary: &'a Vocabulary,
    surveys: Surveys,
    state: Mutex<State>,
    changed: Condvar,
}

/// What the search of one project needs for as long as it lasts.
pub(crate) struct SearchContext {
    tests: Vec<TestId>,
    vocabulary: Vocabulary,
}

impl SearchContext {
    /// `groups` are all of one project.
    pub fn new(project: &Project, tree: &Tree, run: &Run, groups: &[Group]) -> SearchContext {
        let failing: Vec<TestId> = groups.iter().flat_map(|group| group.failures.iter().cloned()).collect();
        let runner = failing.first().and_then(|test| project.suite.runner_of(test));
        let files: std::collections::BTreeSet<&RelPath> =
            groups.iter().flat_map(|group| &group.sites).map(|site| site.file()).collect();
        let is_guard = |test: &&TestResult| {
            test.coverage.files().any(|(file, _)| files.contains(file)) && project.suite.runner_of(&test.id) == runner
        };
        let tests = failing.iter().cloned().chain(run.passes().filter(is_guard).map(|test| test.id.clone())).collect();
        let loaded = run.loaded.iter().filter(|file| project.suite.role(file) == Role::Source && !files.contains(file));
        SearchContext {
            tests,
            vocabulary: Vocabulary::new(files.iter().copied().chain(loaded).filter_map(|file| tree.source(file))),
        }
    }
}

pub(crate) struct Search<'a> {
    project: &'a Project<'a>,
    shared: Shared<'a>,
    lanes: Vec<TrialRunner<'a>>,
    /// Its link to the coordinator, which may take cores away from it or end it.
    round: Option<&'a Round<'a>>,
}

impl<'a> Search<'a> {
    pub fn new(
        project: &'a Project<'a>,
        tree: &'a Tree,
        run: &'a Run,
        ground: &'a SearchContext,
        groups: Vec<Group>,
        round: Option<&'a Round<'a>>,
    ) -> Search<'a> {
        let mut passing: Vec<&TestResult> =
            ground.tests.iter().filter(|id| run.passed(id)).map(|id| &run.results[id]).collect();
        passing.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let state = State {
            hunts: groups
                .into_iter()
                .map(|group| Hunt::new(group, round.map(Round::habits).unwrap_or_default()))
                .collect(),
            homes: HashMap::new(),
            busy: 0,
            stats: Stats::default(),
            trial_span: None,
        };
        let shared = Shared {
            run,
            passing,
            vocabulary: &ground.vocabulary,
            surveys: Surveys::default(),
            state: Mutex::new(state),
            changed: Condvar::new(),
        };
        Search {
            project,
            shared,
            round,
            lanes: (0..project.settings.workers).map(|_| TrialRunner::new(project, tree, &ground.tests)).collect(),
        }
    }

    /// Searches until every group has its likeliest survivor, no candidate is left, or `time` has passed.
    ///
    /// Once a quarter of the time is gone, a group that has its fix no longer waits for those that may have none.
    /// What it takes is taken off `time`, but for the time in which the coordinator leaves it no core.
    pub fn advance(&mut self, time: &mut Duration, stats: &mut Stats) -> Result<Vec<PassingCandidate>, EngineError> {
        let (job, shared, round, whole) = (self.project.job, &self.shared, self.round, *time);
        // Ends what is under way, such as a worker's start, once nothing more is wanted of it.
        let stop = job.cancel.child();
        let idle = shared.lock().hunts.iter().all(|hunt| hunt.group.sites.is_empty());
        let cores = || round.map_or(usize::MAX, Round::cores);
        let left = Mutex::new(time);
        let lanes = self.lanes.iter_mut().enumerate().map(Some).chain([None]).filter(|_| !idle);
        let ended = side_by_side(lanes, |lane| {
            let Some((number, lane)) = lane else {
                let (mut left, mut last) = (left.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
                while !stop.is_cancelled() && !left.is_zero() && !round.is_some_and(Round::is_outdated) {
                    let mut state = shared.wait(shared.lock());
                    let tick = std::mem::replace(&mut last, Instant::now()).elapsed();
                    **left = left.saturating_sub(if cores() > 0 { tick } else { Duration::ZERO });
                    let trials = stats.trials + state.stats.trials;
                    if **left < whole * 3 / 4 && state.hunts.iter().any(Hunt::is_solved) {
                        break;
                    }
                    if let Some(round) = round {
                        round.review(state.hunts.iter_mut().map(|hunt| &mut hunt.group).collect());
                    }
                    state.hunts.iter_mut().for_each(Hunt::take_in_sites);
                    drop(state);
                    job.events.emit(Event::Trials { trials });
                }
                stop.cancel();
                return Ok(());
            };
            let guard = StopOnDrop(&stop, &shared.changed);
            let ended = shared
                .drive(number, lane, &cores, &stop)
                .or_else(|error| if stop.is_cancelled() { Ok(()) } else { Err(error) });
            drop(guard);
            ended
        });
        job.cancel.check()?;
        ended.into_iter().collect::<Result<(), _>>()?;

        let mut state = shared.lock();
        let spent = std::mem::take(&mut state.stats);
        (stats.trials, stats.pruned) = (stats.trials + spent.trials, stats.pruned + spent.pruned);
        stats.trial_seconds += state.trial_span.take().map_or(0.0, |(start, end)| (end - start).as_secs_f64());
        let is_early = !left.into_inner().unwrap_or_else(PoisonError::into_inner).is_zero()
            && state.hunts.iter().any(Hunt::is_solved);
        state.hunts.iter_mut().filter(|_| !is_early).for_each(Hunt::settle);
        let lead = |(index, hunt): (usize, &Hunt)| {
            let best = hunt.best().filter(|best| best.whole || !is_early)?;
            let (file, test) = (hunt.group.sites[best.site].file().clone(), hunt.group.failures[0].clone());
            let (comparison, rival) = (best.comparison.clone(), hunt.rival(best));
            Some(PassingCandidate {
                hunt: index,
                site: best.site,
                file,
                candidate: best.candidate.clone(),
                test,
                comparison,
                rival,
            })
        };
        Ok(state.hunts.iter().enumerate().filter_map(lead).collect())
    }

    /// Drops a lead that the proof has turned down. The tests that it broke are tried first from now on.
    pub fn refute(&mut self, lead: &PassingCandidate, broken: &[TestId], why: &str) {
        let hunt = &mut self.shared.lock().hunts[lead.hunt];
        hunt.survivors.retain(|survivor| !Arc::ptr_eq(&survivor.candidate, &lead.candidate));
        broken.iter().take(3).for_each(|test| hunt.add_killer(test.clone()));
        if hunt.survivors.iter().all(|survivor| survivor.site != lead.site) {
            let site = &mut hunt.group.sites[lead.site];
            site.support = Support::Nothing;
            site.supported(
                Support::NearMiss,
                format!(
                    "the change \u{201c}{}\u{201d} makes the test pass, but fails the proof: {why}",
                    lead.candidate.title
                ),
            );
        }
    }

    /// Notes the leads that the proof has accepted, and ends the hunts whose test is among its `targets`.
    pub fn confirm(&mut self, leads: &[PassingCandidate], targets: &[TestId]) {
        let hunts = &mut self.shared.lock().hunts;
        for lead in leads {
            let text = format!("the change \u{201c}{}\u{201d} passes the proof", lead.candidate.title);
            hunts[lead.hunt].group.sites[lead.site].supported(Support::Proven, text);
        }
        hunts.iter_mut().for_each(|hunt| hunt.is_over = targets.contains(&hunt.group.failures[0]));
    }

    pub fn groups(&self) -> Vec<Group> {
        self.shared.lock().hunts.iter().map(|hunt| hunt.group.clone()).collect()
    }

    /// Ends the workers, and adds what was found to `summary`.
    pub fn finish(self, summary: &mut Summary) {
        let fault = self.lanes.iter().find_map(|lane| lane.fault.as_ref());
        summary
            .warnings
            .extend(fault.map(|fault| format!("The search was slow, as no warm worker would start: {fault}.")));
        for hunt in self.shared.state.into_inner().unwrap_or_else(PoisonError::into_inner).hunts {
            match hunt.trust {
                Trust::Unsteady => summary.unsteady.push(hunt.group.failures[0].clone()),
                _ => summary.unfinished |= !hunt.is_over && !hunt.is_exhausted(),
            }
            summary.withheld += hunt.withheld;
            summary.groups.push(hunt.group);
        }
    }
}

/// One lane ending, for whatever reason, ends them all.
struct StopOnDrop<'a>(&'a Cancel, &'a Condvar);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.cancel();
        self.1.notify_all();
    }
}

impl<'a> Shared<'a> {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<'g>(&self, state: MutexGuard<'g, State>) -> MutexGuard<'g, State> {
        self.changed.wait_timeout(state, TICK).unwrap_or_else(PoisonError::into_inner).0
    }

    fn drive(
        &self,
        number: usize,
        lane: &mut TrialRunner<'a>,
        cores: &dyn Fn() -> usize,
        stop: &Cancel,
    ) -> Result<(), EngineError> {
        let unconfirmed = vec![Vec::new(); self.lock().hunts.len()];
        let mut steps = Steps { shared: self, lane, cancel: stop, unconfirmed };
        loop {
            stop.check()?;
            let is_active = number < cores();
            if is_active {
                steps.lane.warm_up(stop)?;
            }
            let mut state = self.lock();
            let doubted = (0..state.hunts.len()).find(|&hunt| !steps.unconfirmed[hunt].is_empty());
            let (hunt, work) = match (is_active.then(|| state.take(number)).flatten(), doubted) {
                (Some((hunt, work)), _) => (hunt, Some(work)),
                (None, Some(hunt)) => (hunt, None),
                (None, None) if is_active && state.busy == 0 => return Ok(()),
                (None, None) => {
                    drop(self.wait(state));
                    continue;
                }
            };
            state.busy += 1;
            drop(state);
            let (started, brings_work) = (Instant::now(), !matches!(work, Some(Work::Try(..))));
            let done = match work.clone() {
                Some(work) => steps.perform(hunt, work),
                None => steps.confirm_misses(hunt),
            };
            let mut state = self.lock();
            state.busy -= 1;
            state.hunts[hunt].spent += started.elapsed();
            if let Some(work) = work.filter(|_| done.is_err()) {
                state.hunts[hunt].give_back(work);
            }
            if brings_work {
                self.changed.notify_all();
            }
            done?;
        }
    }

    fn count_trial(&self, started: Instant, repeated: bool) {
        let mut state = self.lock();
        state.stats.trials += u64::from(!repeated);
        state.trial_span = Some((state.trial_span.map_or(started, |(first, _)| first.min(started)), Instant::now()));
    }

    fn count_pruned(&self, candidates: u64) {
        self.lock().stats.pruned += candidates;
    }
}

impl State {
    /// The groups share the time: the one that has had least goes next. A worker is slow at a test file that is new to
    /// it, so a lane keeps to its own while that is about as fair.
    fn take(&mut self, lane: usize) -> Option<(usize, Work)> {
        let file = |hunt: &Hunt| hunt.group.failures[0].file();
        let mut order: Vec<usize> = (0..self.hunts.len()).collect();
        order.sort_by_cached_key(|&index| {
            let is_away = self.homes.get(&file(&self.hunts[index])).is_some_and(|&home| home != lane);
            self.hunts[index].spent + if is_away { AWAY } else { Duration::ZERO }
        });
        let (index, work) = order.into_iter().find_map(|index| Some((index, self.hunts[index].take()?)))?;
        self.homes.entry(file(&self.hunts[index])).or_insert(lane);
        Some((index, work))
    }
}

/// Splits groups by the runner of their tests, since one worker serves one runner.
pub(crate) fn by_runner(project: &Project, groups: Vec<Group>) -> Vec<Vec<Group>> {
    let mut runners: std::collections::BTreeMap<_, Vec<Group>> = std::collections::BTreeMap::new();
    for mut group in groups {
        let runner = project.suite.runner_of(&group.failures[0]);
        group.failures.retain(|test| project.suite.runner_of(test) == runner);
        runners.entry(runner).or_default().push(group);
    }
    runners.into_values().collect()
}
