//! What the threads of one search share, and whose turn it is.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use redgreen_core::{RelPath, Stats, TestResult};
use redgreen_repair::Vocabulary;
use redgreen_runners::Run;

use super::group::{GroupSearch, Work};

const TICK: Duration = Duration::from_millis(100);
/// How far behind a group must be before a thread turns to it, if another has loaded its test file.
const SWITCH_COST: Duration = Duration::from_millis(500);

/// So many candidates are tried however long that takes, within the budget.
const LEAST_TRIALS: u64 = 50;

pub(super) struct Shared<'a> {
    pub run: &'a Run,
    /// The project's passing tests, the quickest first.
    pub passing: Vec<&'a TestResult>,
    pub vocabulary: &'a Vocabulary,
    pub state: Mutex<State>,
    pub changed: Condvar,
}

#[derive(Default)]
pub(super) struct State {
    pub groups: Vec<GroupSearch>,
    /// For each test file, the thread that ran it first.
    first_threads: HashMap<RelPath, usize>,
    /// Pieces of work under way, each of which may bring more.
    pub busy: usize,
    pub stats: Stats,
    /// What is left of the time for which the search goes on while nothing promises a fix.
    pub patience: Option<Duration>,
    /// From the start of the first trial of this round to the end of the last.
    trial_span: Option<(Instant, Instant)>,
}

impl Shared<'_> {
    /// Until there may be new work, or for one tick.
    pub fn wait(&self, state: &mut MutexGuard<State>) {
        self.changed.wait_for(state, TICK);
    }
}

impl State {
    pub fn new(mut groups: Vec<GroupSearch>, patience: Option<Duration>) -> State {
        // Failures that run the same suspect are one group already. Coverage does not show that they share a constant.
        let mut sharers: HashMap<(RelPath, u32), usize> = HashMap::new();
        for site in groups.iter().flat_map(|search| &search.group.sites).filter(|site| !site.ran) {
            *sharers.entry((site.file().clone(), site.line())).or_default() += 1;
        }
        for search in &mut groups {
            for (index, site) in search.group.sites.iter().enumerate() {
                if sharers.get(&(site.file().clone(), site.line())).is_some_and(|&groups| groups > 1) {
                    search.deep_sites.insert(index);
                }
            }
        }
        State { groups, patience, ..State::default() }
    }

    /// The groups share the time: the one that has had least goes next. A worker is slow at a test file that is new to
    /// it, so a thread keeps to its own while that is about as fair.
    pub fn take(&mut self, thread: usize) -> Option<(usize, Work)> {
        let mut order: Vec<usize> = (0..self.groups.len()).collect();
        if self.has_waited_enough() {
            order.retain(|&group| self.groups[group].looks_for_rivals());
        }
        order.sort_by_cached_key(|&group| {
            let is_anothers = self.first_threads.get(&self.test_file(group)).is_some_and(|&first| first != thread);
            self.groups[group].spent + if is_anothers { SWITCH_COST } else { Duration::ZERO }
        });
        for group in order {
            if let Some(work) = self.groups[group].take() {
                self.first_threads.entry(self.test_file(group)).or_insert(thread);
                return Some((group, work));
            }
        }
        None
    }

    fn test_file(&self, group: usize) -> RelPath {
        self.groups[group].group.failures[0].file()
    }

    /// The search for a survivor's rivals is always finished.
    pub fn is_out_of_patience(&self) -> bool {
        self.has_waited_enough() && !self.groups.iter().any(GroupSearch::looks_for_rivals)
    }

    fn has_waited_enough(&self) -> bool {
        let trials: u64 = self.groups.iter().map(|search| search.trials).sum();
        self.patience == Some(Duration::ZERO) && trials >= LEAST_TRIALS
    }

    pub fn has_solved_group(&self) -> bool {
        self.groups.iter().any(GroupSearch::is_solved)
    }

    /// A candidate counts once, however often it is tried.
    pub fn count_trial(&mut self, group: usize, started: Instant, is_repeat: bool) {
        self.groups[group].trials += u64::from(!is_repeat);
        self.stats.trials += u64::from(!is_repeat);
        let first = self.trial_span.map_or(started, |(first, _)| first.min(started));
        self.trial_span = Some((first, Instant::now()));
    }

    /// Adds what has been counted to `total`, and starts to count afresh.
    pub fn move_stats(&mut self, total: &mut Stats) {
        let stats = std::mem::take(&mut self.stats);
        total.trials += stats.trials;
        total.pruned += stats.pruned;
        if let Some((start, end)) = self.trial_span.take() {
            total.trial_seconds += (end - start).as_secs_f64();
        }
    }
}
