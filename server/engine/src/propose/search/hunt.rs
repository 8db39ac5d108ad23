//! What is known about one group of failures while its fix is searched, and what to try next.
//!
//! Invariant: this module runs nothing. Work is handed out by suspicion times likelihood, and goes on until nothing is
//! left that is likelier than the best survivor.

use std::collections::{BinaryHeap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use redgreen_core::{RelPath, Rival, Splice, TestId, Visit};
use redgreen_repair::Candidate;
use redgreen_runners::TrialReply;

use super::doubt::Doubts;
use crate::challenge::Comparison;
use crate::locate::{Group, Site, Support};
use crate::trial::TrialMode;

/// The likelihood that the best candidate of an unopened site is expected to have.
const TYPICAL_BEST: f64 = 0.05;
/// A site gets a closer look once its candidates are less likely than this.
const CLOSER_LOOK: f64 = 0.004;
/// How far down the queue the search goes on for a candidate that fixes all of a group, once one fixes a part.
const PARTIAL_PATIENCE: f64 = 200.0;
/// How far down it goes on for rivals of the best survivor.
const RIVAL_PATIENCE: f64 = 3.0;
const MAX_SURVIVORS: usize = 8;
/// What a new crash on a nearby input leaves of a survivor's odds, and how steeply they fall with the share of inputs
/// near passing tests that it changes, and with the share of those tests whose trace it alters.
const CRASHING: f64 = 0.25;
const SPILL: f64 = 4.0;
const DRIFT: f64 = 1.0;
/// Finding a test unsteady costs a cold run.
const MAX_SET_ASIDE: usize = 5;
/// How much further back a candidate goes when trying it costs a reload, or a long wait.
pub(super) const SLOW: f64 = 0.1;

/// How a group's first test behaves on a worker, with the code as it is.
#[derive(Clone)]
pub(super) struct Calibration {
    pub speed: TrialMode,
    pub unpatched: TrialReply,
    pub timeout: Duration,
}

#[derive(Clone, Default)]
pub(super) enum Trust {
    #[default]
    Unknown,
    Measuring,
    Calibrated(Arc<Calibration>),
    /// Run alone, the test does not fail as it did in the suite.
    Unsteady,
}

#[derive(Clone)]
pub(super) struct Pending {
    pub candidate: Arc<Candidate>,
    /// The candidate's likelihood, less what its cost takes off.
    pub priority: f64,
    /// The fastest way to try it.
    pub speed: TrialMode,
    /// It has timed out once, and now gets the time that a correct but slower run would need.
    pub patient: bool,
    /// A test has run against it before, so it is not counted again.
    pub tried: bool,
    /// It has missed, but has changed the failure, so it may be the first of two edits.
    pub is_lead_in: bool,
    /// If it is two edits in one, how many of its parts are the first's.
    pub parts: Option<usize>,
}

impl Pending {
    pub fn new(candidate: Candidate, speed: TrialMode, cost: f64) -> Pending {
        let (priority, candidate) = (candidate.likelihood * cost, Arc::new(candidate));
        Pending { candidate, priority, speed, patient: false, tried: false, is_lead_in: false, parts: None }
    }
}

impl Ord for Pending {
    fn cmp(&self, other: &Pending) -> std::cmp::Ordering {
        // Ties are broken by the text, so that every run takes the same order.
        self.priority.total_cmp(&other.priority).then_with(|| other.candidate.title.cmp(&self.candidate.title))
    }
}

impl PartialOrd for Pending {
    fn partial_cmp(&self, other: &Pending) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Pending {
    fn eq(&self, other: &Pending) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Pending {}

/// A candidate that turns the group's first test green and breaks no test that was tried.
#[derive(Clone)]
pub(super) struct Survivor {
    pub site: usize,
    pub candidate: Arc<Candidate>,
    /// Every failure of the group that reaches the site is green too.
    pub whole: bool,
    /// How many failing tests it turns green. The cases of one test count once.
    pub mends: usize,
    pub comparison: Arc<Comparison>,
    /// The share of passing tests whose trace it alters.
    pub drift: Option<f64>,
}

impl Survivor {
    /// What is left of its odds by what it does to code that worked.
    fn restraint(&self) -> f64 {
        let crash = if self.comparison.crashes() { CRASHING } else { 1.0 };
        crash * (-SPILL * self.comparison.spill() - DRIFT * self.drift.unwrap_or(0.0)).exp()
    }
}

/// What was found in opening a site.
pub(super) struct Opened {
    pub visits: Vec<Visit>,
    pub speed: TrialMode,
}

#[derive(Clone)]
pub(super) enum Work {
    Calibrate,
    /// Record values, run experiments and propose candidates.
    Open(usize),
    /// Record more, for candidates that need it.
    Deepen(usize),
    Try(usize, Pending),
}

pub(super) struct Hunt {
    pub group: Group,
    /// By how much this project's past raises or lowers an operator's odds.
    habits: HashMap<String, f64>,
    pub trust: Trust,
    /// For each site its untried candidates; `None` until it is opened.
    queues: Vec<Option<BinaryHeap<Pending>>>,
    /// The sites that have values, and have not had a closer look.
    pub opened: HashMap<usize, Opened>,
    deepened: HashSet<usize>,
    seen: HashSet<(RelPath, Splice)>,
    pub survivors: Vec<Survivor>,
    /// Candidates that pass, and only silence the failure, fit just one case, or are too unlikely to be offered.
    pub withheld: usize,
    pub doubts: Doubts,
    /// Tests that have rejected a candidate, the latest first.
    pub killers: Vec<TestId>,
    /// For each test that has failed with a candidate, whether it passes on a worker without one.
    pub reliable: HashMap<TestId, bool>,
    /// For each function, whether a swap of it is seen by the test.
    pub swappable: HashMap<(RelPath, u32), bool>,
    /// The sites where skipping the statement, or making its condition constant, passes every test tried.
    pub unpinned: HashSet<usize>,
    /// How many of the group's failures, moved to its end, do not fail alone as they did in the suite.
    set_aside: usize,
    /// How many candidates have timed out on their second chance too.
    hangs: i32,
    /// How many misses have been looked at again, and how many have been built on.
    pub looks: usize,
    pub firsts: usize,
    pub spent: Duration,
    /// The last piece of work was to open a site.
    has_opened: bool,
    /// A proven patch turns its first test green.
    pub is_over: bool,
}

impl Hunt {
    pub fn new(group: Group, habits: HashMap<String, f64>) -> Hunt {
        Hunt {
            queues: vec![None; group.sites.len()],
            group,
            habits,
            trust: Trust::Unknown,
            opened: HashMap::new(),
            deepened: HashSet::new(),
            seen: HashSet::new(),
            survivors: Vec::new(),
            withheld: 0,
            doubts: Doubts::None,
            killers: Vec::new(),
            reliable: HashMap::new(),
            swappable: HashMap::new(),
            unpinned: HashSet::new(),
            set_aside: 0,
            hangs: 0,
            looks: 0,
            firsts: 0,
            spent: Duration::ZERO,
            has_opened: false,
            is_over: false,
        }
    }

    /// Makes room for the sites that another investigator has added to the group.
    pub fn take_in_sites(&mut self) {
        self.queues.resize(self.group.sites.len(), None);
    }

    /// The failures that trials can be tried against, the first one first.
    pub fn failures(&self) -> &[TestId] {
        &self.group.failures[..self.group.failures.len() - self.set_aside]
    }

    /// The first test cannot be relied on, so the next of the group takes its place, if there is one.
    pub fn set_first_aside(&mut self) {
        if self.failures().len() == 1 || self.set_aside == MAX_SET_ASIDE {
            self.trust = Trust::Unsteady;
            return;
        }
        self.group.failures.rotate_left(1);
        (self.set_aside, self.trust) = (self.set_aside + 1, Trust::Unknown);
    }

    /// The survivor to prove.
    pub fn best(&self) -> Option<&Survivor> {
        self.survivors
            .iter()
            .filter(|_| !self.is_over)
            .max_by(|a, b| a.whole.cmp(&b.whole).then(self.odds(a).total_cmp(&self.odds(b))))
    }

    /// The likeliest other survivor that differs from `best` on some input.
    pub fn rival(&self, best: &Survivor) -> Option<Rival> {
        let mut others: Vec<&Survivor> = self.survivors.iter().filter(|other| other.whole == best.whole).collect();
        others.sort_by(|a, b| self.odds(b).total_cmp(&self.odds(a)));
        others.into_iter().find_map(|other| best.comparison.against(&other.comparison, &other.candidate.title))
    }

    /// Whether it has a survivor for all of its failures, which waits for the proof.
    pub fn is_solved(&self) -> bool {
        self.best().is_some_and(|best| best.whole)
    }

    /// Takes back work that was interrupted.
    pub fn give_back(&mut self, work: Work) {
        match work {
            Work::Calibrate => self.trust = Trust::Unknown,
            Work::Open(index) => self.queues[index] = None,
            Work::Deepen(index) => _ = self.deepened.remove(&index),
            Work::Try(index, pending) => self.requeue(index, pending),
        }
    }

    /// Hands out the next piece of work, if there is any that could beat the best survivor.
    pub fn take(&mut self) -> Option<Work> {
        match self.trust {
            Trust::Unknown if !self.queues.is_empty() => {
                self.trust = Trust::Measuring;
                return Some(Work::Calibrate);
            }
            Trust::Calibrated(_) if !self.is_over => {}
            _ => return None,
        }
        let patience = |best: &Survivor| match best.whole {
            true if self.survivors.len() >= MAX_SURVIVORS => 1.0,
            true => RIVAL_PATIENCE,
            false => PARTIAL_PATIENCE,
        };
        let to_beat = self.best().map_or(0.0, |best| self.odds(best) / patience(best));
        let priority = |(index, queue): (usize, &Option<BinaryHeap<Pending>>)| {
            let next = |queue: &BinaryHeap<Pending>| queue.peek().map(|next| next.priority);
            let likelihood = self.is_due_a_look(index).then_some(CLOSER_LOOK);
            let likelihood = likelihood.or_else(|| queue.as_ref().map_or(Some(TYPICAL_BEST), next))?;
            Some((index, likelihood * weight(&self.group.sites[index])))
        };
        let open = self.queues.iter().enumerate().rev().filter_map(priority).filter(|&(_, it)| it > to_beat);
        // Where hundreds of sites tie, opening them all would use up the time before the first trial.
        let is_due = |index: usize| self.has_opened && self.queues[index].is_some();
        let (index, _) = open.max_by(|a, b| is_due(a.0).cmp(&is_due(b.0)).then(a.1.total_cmp(&b.1)))?;
        self.has_opened = self.queues[index].is_none();
        if self.is_due_a_look(index) {
            self.deepened.insert(index);
            return Some(Work::Deepen(index));
        }
        match &mut self.queues[index] {
            Some(queue) => queue.pop().map(|pending| Work::Try(index, pending)),
            unopened => {
                *unopened = Some(BinaryHeap::new());
                Some(Work::Open(index))
            }
        }
    }

    fn is_due_a_look(&self, index: usize) -> bool {
        let is_low = |queue: &BinaryHeap<Pending>| queue.peek().is_none_or(|next| next.priority < CLOSER_LOOK);
        self.opened.get(&index).is_some_and(|it| !it.visits.is_empty())
            && !self.deepened.contains(&index)
            && self.queues[index].as_ref().is_some_and(is_low)
    }

    /// Queues a new candidate, unless another site has proposed the same text.
    pub fn offer(&mut self, index: usize, pending: Pending) -> bool {
        let source = &self.group.sites[index].source;
        let splice = Splice::of(source.text(), &pending.candidate.edits);
        let is_new = splice.is_some_and(|splice| self.seen.insert((source.path().clone(), splice)));
        if is_new {
            self.requeue(index, Pending { priority: pending.priority * self.habit(&pending.candidate), ..pending });
        }
        is_new
    }

    pub fn requeue(&mut self, index: usize, pending: Pending) {
        self.queues[index].get_or_insert_default().push(pending);
    }

    /// Gives a candidate that has timed out a second chance. On a busy machine a correct one times out too, so it
    /// moves down the queue only once candidates are known to hang here.
    pub fn note_timeout(&mut self, index: usize, pending: Pending, is_usual: bool) {
        if pending.patient {
            self.hangs += 1;
        } else {
            let priority = pending.priority * SLOW.powi(if is_usual { 2 } else { self.hangs.min(2) });
            self.requeue(index, Pending { patient: true, priority, ..pending });
        }
    }

    /// Whether every candidate has been tried.
    pub fn is_exhausted(&self) -> bool {
        self.queues.iter().all(|queue| queue.as_ref().is_some_and(BinaryHeap::is_empty))
    }

    pub fn add_killer(&mut self, test: TestId) {
        self.killers.retain(|known| *known != test);
        self.killers.insert(0, test);
    }

    pub fn odds(&self, survivor: &Survivor) -> f64 {
        let prior = survivor.candidate.likelihood * self.habit(&survivor.candidate);
        prior * weight(&self.group.sites[survivor.site]) * survivor.restraint()
    }

    fn habit(&self, candidate: &Candidate) -> f64 {
        self.habits.get(candidate.operator).copied().unwrap_or(1.0)
    }
}

/// The relative odds that the fault is here.
fn weight(site: &Site) -> f64 {
    (5.0 * (site.score - 1.0)).exp() * if site.support == Support::Nothing { 1.0 } else { 2.5 }
}
