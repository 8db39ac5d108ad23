//! What is known about one group of failures while its fix is searched, and what to try next.
//!
//! Invariant: this module runs nothing. Work is handed out by suspicion times likelihood, and goes on until nothing is
//! left that could rival the best survivor.

use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use redgreen_core::{Edit, RelPath, Splice, TestId, Visit};
use redgreen_repair::{Addition, Candidate};
use redgreen_runners::TrialReply;

use super::queue::{Queued, SLOW_FACTOR};
use crate::challenge::{FAR_LESS_LIKELY, NEARLY_AS_LIKELY};
use crate::locate::{Group, Site, Support, names_read};
use crate::trial::{GuardMemory, TrialMode};

/// The likelihood that the best candidate of an unopened site is expected to have.
const TYPICAL_BEST: f64 = 0.05;
/// A site gets a closer look once its candidates are less likely than this.
const CLOSER_LOOK: f64 = 0.004;
/// How far down the queue the search goes on for a candidate that fixes all of a group, once one fixes a part.
const PARTIAL_DEPTH: f64 = 200.0;
/// How much further it goes at a deep site.
const DEEP_SITE_DEPTH: f64 = 200.0;
/// Rivals that are nearly as likely as the best survivor are always looked for. Less likely ones get this many trials,
/// within the time for rivals.
const RIVAL_TRIALS: u64 = 400;
/// They get this many however long that takes.
const LEAST_RIVAL_TRIALS: u64 = 40;
/// More survivors say no more. Those that add more code than the best one count half.
const MAX_SURVIVORS: f64 = 8.0;
/// One site often has many spellings of one change, which say nothing of rivals elsewhere.
const MAX_SURVIVORS_OF_SITE: f64 = 6.0;
/// Finding a test unsteady costs a cold run.
const MAX_SET_ASIDE: usize = 5;
/// One run records the values of this many further sites.
const MAX_RECORDED_AHEAD: usize = 11;
/// How steeply a site's weight follows its suspicion, and how much any support from a trial raises it.
const SUSPICION_STRENGTH: f64 = 5.0;
const SUPPORT_FACTOR: f64 = 2.5;
/// Each candidate that is known to hang moves the next one that times out further back, up to this many times.
const MAX_HANG_PENALTIES: i32 = 2;

/// How a group's first test behaves on a worker, with the code as it is.
#[derive(Clone)]
pub(super) struct Calibration {
    pub mode: TrialMode,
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

/// A candidate that turns the group's first test green and breaks no test that was tried.
#[derive(Clone)]
pub(super) struct Survivor {
    pub site: usize,
    pub candidate: Arc<Candidate>,
    pub mode: TrialMode,
    /// Every failure of the group that reaches the site is green too.
    pub whole: bool,
    /// The failing tests that it turns green, in any group.
    pub mended: BTreeSet<TestId>,
    pub misses_before: u64,
}

/// How far the search was when it found its first survivor for all of a group.
#[derive(Clone, Copy)]
struct FirstFind {
    trials: u64,
    spent: Duration,
}

/// What was found in opening a site.
pub(super) struct Opened {
    pub visits: Vec<Visit>,
    pub mode: TrialMode,
}

/// The numbers are those of sites.
#[derive(Clone)]
pub(super) enum Work {
    Calibrate,
    /// Record values, run experiments and propose candidates.
    Open(usize),
    /// Record more, for candidates that need it.
    LookCloser(usize),
    Try(usize, Queued),
}

pub(super) struct GroupSearch {
    pub group: Group,
    /// By how much this project's past raises or lowers an operator's candidates.
    operator_weights: HashMap<String, f64>,
    /// The statements that run at load time and are suspects of another group too, and the constants for which a
    /// survivor's new code may only make up.
    pub deep_sites: HashSet<usize>,
    pub trust: Trust,
    /// For each site its untried candidates; `None` until it is opened.
    queues: Vec<Option<BinaryHeap<Queued>>>,
    /// The values of sites that are yet to be opened.
    pub recorded: HashMap<usize, Vec<Visit>>,
    /// The sites that have values, and have not had a closer look.
    pub opened: HashMap<usize, Opened>,
    looked_at: HashSet<usize>,
    seen: HashSet<(RelPath, Splice)>,
    pub survivors: Vec<Survivor>,
    first_find: Option<FirstFind>,
    /// The score of the survivor that leads in the challenge, if its rivals were found to be untried.
    leader_score: Option<f64>,
    /// What all threads together may spend on less likely rivals.
    time_for_rivals: Duration,
    /// Candidates that pass, and only silence the failure, fit just one case, or are ruled out.
    pub withheld: usize,
    /// Why the first survivor that the challenge has ruled out will not do.
    pub ruled_out: Option<String>,
    pub trials: u64,
    pub guards: Arc<GuardMemory>,
    /// For each function, whether a swap of it is seen by the test.
    pub swappable: HashMap<(RelPath, u32), bool>,
    /// For each site, the edits that skip its statement or make its condition constant, and pass every test tried.
    pub passing_experiments: HashMap<usize, Vec<Vec<Edit>>>,
    /// How many of the group's failures, moved to its end, do not fail alone as they did in the suite.
    set_aside: usize,
    /// How many candidates have timed out on their second chance too.
    hangs: i32,
    /// How many misses have been looked at again.
    pub second_looks: usize,
    /// How many misses have been made the first half of pairs.
    pub first_halves: usize,
    pub spent: Duration,
    /// The last piece of work was to open a site.
    has_just_opened: bool,
    /// A proven patch turns its first test green, or the user is to choose.
    pub is_over: bool,
}

impl GroupSearch {
    pub fn new(group: Group, operator_weights: HashMap<String, f64>, time_for_rivals: Duration) -> GroupSearch {
        GroupSearch {
            queues: vec![None; group.sites.len()],
            group,
            operator_weights,
            deep_sites: HashSet::new(),
            trust: Trust::Unknown,
            recorded: HashMap::new(),
            opened: HashMap::new(),
            looked_at: HashSet::new(),
            seen: HashSet::new(),
            survivors: Vec::new(),
            withheld: 0,
            first_find: None,
            leader_score: None,
            time_for_rivals,
            ruled_out: None,
            trials: 0,
            guards: Arc::default(),
            swappable: HashMap::new(),
            passing_experiments: HashMap::new(),
            set_aside: 0,
            hangs: 0,
            second_looks: 0,
            first_halves: 0,
            spent: Duration::ZERO,
            has_just_opened: false,
            is_over: false,
        }
    }

    /// Makes room for the sites that another proposer has added to the group.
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
        self.set_aside += 1;
        self.recorded.clear();
        self.trust = Trust::Unknown;
    }

    pub fn add_survivor(&mut self, survivor: Survivor) {
        if survivor.whole && !self.survivors.iter().any(|known| known.whole) {
            self.first_find = Some(FirstFind { trials: self.trials, spent: self.spent });
        }
        if survivor.candidate.adds == Addition::Code {
            self.deep_sites.extend(self.constants_read_at(survivor.site));
        }
        self.survivors.push(survivor);
    }

    fn constants_read_at(&self, site: usize) -> Vec<usize> {
        let reader = &self.group.sites[site];
        let names = names_read(&reader.source, reader.line());
        let is_read = |site: &Site| site.source.names_written(site.line()).iter().any(|name| names.contains(name));
        let sites = self.group.sites.iter().enumerate();
        sites.filter(|(_, site)| site.function.is_none() && is_read(site)).map(|(index, _)| index).collect()
    }

    /// Returns the site of the survivor that is removed.
    pub fn remove_survivor(&mut self, candidate: &Arc<Candidate>) -> Option<usize> {
        let index = self.survivors.iter().position(|survivor| Arc::ptr_eq(&survivor.candidate, candidate))?;
        Some(self.survivors.remove(index).site)
    }

    pub fn rule_out(&mut self, candidate: &Arc<Candidate>, why: &str) {
        let Some(site) = self.remove_survivor(candidate) else { return };
        self.withheld += 1;
        self.first_find = Some(FirstFind { trials: self.trials, spent: self.spent });
        self.ruled_out.get_or_insert_with(|| format!("Withheld: \u{201c}{}\u{201d}. {why}", candidate.title));
        if self.survivors.iter().all(|survivor| survivor.site != site) {
            self.group.sites[site].support = Support::Experiment;
        }
    }

    /// The likeliest survivor, of those for all of the group if there are any.
    pub fn best(&self) -> Option<&Survivor> {
        if self.is_over {
            return None;
        }
        self.survivors.iter().max_by(|a, b| a.whole.cmp(&b.whole).then(self.score(a).total_cmp(&self.score(b))))
    }

    /// Whether it has a survivor for all of its failures, and no more rivals to look for.
    pub fn is_solved(&self) -> bool {
        self.best().is_some_and(|best| best.whole) && self.next_site().is_none()
    }

    pub fn looks_for_rivals(&self) -> bool {
        self.best().is_some_and(|best| best.whole) && self.next_site().is_some()
    }

    /// Has the search go on for the rivals of a survivor that is not its best. Returns whether that is news.
    pub fn look_for_rivals_of(&mut self, score: f64) -> bool {
        if self.leader_score.is_some_and(|known| known <= score) {
            return false;
        }
        self.leader_score = Some(score);
        true
    }

    /// Whether candidates are left that are nearly as likely as this survivor.
    pub fn has_untried_rivals(&self, survivor: &Survivor) -> bool {
        let least = self.score(survivor) / NEARLY_AS_LIKELY;
        let mut priorities = (0..self.queues.len()).filter_map(|site| self.priority(site));
        !self.has_enough_survivors() && priorities.any(|priority| priority > least)
    }

    /// Takes back work that was interrupted.
    pub fn give_back(&mut self, work: Work) {
        match work {
            Work::Calibrate => self.trust = Trust::Unknown,
            Work::Open(site) => self.queues[site] = None,
            Work::LookCloser(site) => {
                self.looked_at.remove(&site);
            }
            Work::Try(site, queued) => self.requeue(site, queued),
        }
    }

    /// Hands out the next piece of work, if there is any that could rival the best survivor.
    pub fn take(&mut self) -> Option<Work> {
        match self.trust {
            Trust::Unknown if !self.queues.is_empty() => {
                self.trust = Trust::Measuring;
                return Some(Work::Calibrate);
            }
            Trust::Calibrated(_) if !self.is_over => {}
            _ => return None,
        }
        let site = self.next_site()?;
        self.has_just_opened = self.queues[site].is_none();
        if self.is_due_a_look(site) {
            self.looked_at.insert(site);
            return Some(Work::LookCloser(site));
        }
        let Some(queue) = &mut self.queues[site] else {
            self.queues[site] = Some(BinaryHeap::new());
            return Some(Work::Open(site));
        };
        Some(Work::Try(site, queue.pop()?))
    }

    /// The sites of one site's file whose values are worth recording along with its own. They are no more than have been
    /// opened, as a quick fix needs few.
    pub fn next_to_record(&self, site: usize) -> Vec<usize> {
        let sites = &self.group.sites;
        let is_waiting = |&other: &usize| {
            let is_new = self.queues[other].is_none() && !self.recorded.contains_key(&other);
            is_new && sites[other].ran && sites[other].file() == sites[site].file()
        };
        let opened = self.queues.iter().flatten().count();
        (0..self.queues.len()).filter(is_waiting).take(MAX_RECORDED_AHEAD.min(opened.saturating_sub(1))).collect()
    }

    /// Of equal sites, the first is taken.
    fn next_site(&self) -> Option<usize> {
        let least = self.least_priority();
        let deep = self.deep_sites_to_search();
        let mut best = None;
        let mut best_rank = (false, 0.0);
        for site in 0..self.queues.len() {
            let is_deep = deep.is_some_and(|sites| sites.contains(&site));
            let least = if is_deep { least / DEEP_SITE_DEPTH } else { least };
            let Some(priority) = self.priority(site).filter(|&priority| priority > least) else { continue };
            // Where hundreds of sites tie, opening them all would use up the time before the first trial.
            let goes_first = self.has_just_opened && self.queues[site].is_some();
            if (goes_first, priority) > best_rank {
                best = Some(site);
                best_rank = (goes_first, priority);
            }
        }
        best
    }

    /// Work of no higher priority than this is not worth doing.
    fn least_priority(&self) -> f64 {
        let Some(best) = self.best() else { return 0.0 };
        let has_time = |find: FirstFind| {
            let trials = self.trials - find.trials;
            trials < LEAST_RIVAL_TRIALS || (trials < RIVAL_TRIALS && self.spent < find.spent + self.time_for_rivals)
        };
        let depth = if !best.whole {
            PARTIAL_DEPTH
        } else if self.has_enough_survivors() {
            1.0
        } else if self.first_find.is_some_and(has_time) {
            FAR_LESS_LIKELY
        } else {
            NEARLY_AS_LIKELY
        };
        let for_leader = self.leader_score.map_or(f64::MAX, |score| score / NEARLY_AS_LIKELY);
        for_leader.min(self.score(best) / depth)
    }

    fn has_enough_survivors(&self) -> bool {
        let Some(best) = self.best() else { return false };
        let mut of_site: HashMap<usize, f64> = HashMap::new();
        for survivor in &self.survivors {
            let is_larger = survivor.candidate.adds > best.candidate.adds;
            *of_site.entry(survivor.site).or_default() += if is_larger { 0.5 } else { 1.0 };
        }
        of_site.values().map(|count| count.min(MAX_SURVIVORS_OF_SITE)).sum::<f64>() >= MAX_SURVIVORS
    }

    /// The sites that are still searched in the hope of a smaller edit, or of one that mends another group too.
    fn deep_sites_to_search(&self) -> Option<&HashSet<usize>> {
        let has_trials = self.first_find.is_some_and(|find| self.trials < find.trials + RIVAL_TRIALS);
        let mends_others = self.survivors.iter().any(|it| it.mended.len() > self.group.failures.len());
        if has_trials && !mends_others { Some(&self.deep_sites) } else { None }
    }

    /// Of the next piece of work at a site, if there is any.
    fn priority(&self, site: usize) -> Option<f64> {
        let likelihood = match &self.queues[site] {
            _ if self.is_due_a_look(site) => CLOSER_LOOK,
            Some(queue) => queue.peek()?.priority,
            None => TYPICAL_BEST,
        };
        Some(likelihood * weight(&self.group.sites[site]))
    }

    fn is_due_a_look(&self, site: usize) -> bool {
        let Some(queue) = &self.queues[site] else { return false };
        self.opened.get(&site).is_some_and(|opened| !opened.visits.is_empty())
            && !self.looked_at.contains(&site)
            && queue.peek().is_none_or(|next| next.priority < CLOSER_LOOK)
    }

    /// Queues a new candidate, unless another site has proposed the same text. Returns whether it did.
    pub fn enqueue(&mut self, site: usize, mut queued: Queued) -> bool {
        let source = &self.group.sites[site].source;
        let Some(splice) = Splice::of(source.text(), &queued.candidate.edits) else { return false };
        if !self.seen.insert((source.path().clone(), splice)) {
            return false;
        }
        queued.priority *= self.operator_weight(&queued.candidate);
        self.requeue(site, queued);
        true
    }

    pub fn requeue(&mut self, site: usize, queued: Queued) {
        self.queues[site].get_or_insert_default().push(queued);
    }

    /// Gives a candidate that has timed out a second chance. On a busy machine a correct one times out too, so it
    /// moves down the queue only once candidates are known to hang here.
    pub fn note_timeout(&mut self, site: usize, mut queued: Queued, test_hangs: bool) {
        if queued.has_timed_out {
            self.hangs += 1;
            return;
        }
        let penalties = if test_hangs { MAX_HANG_PENALTIES } else { self.hangs.min(MAX_HANG_PENALTIES) };
        queued.priority *= SLOW_FACTOR.powi(penalties);
        queued.has_timed_out = true;
        self.requeue(site, queued);
    }

    /// Whether every candidate has been tried.
    pub fn is_exhausted(&self) -> bool {
        self.queues.iter().all(|queue| queue.as_ref().is_some_and(BinaryHeap::is_empty))
    }

    /// Orders survivors. It is no probability.
    pub fn score(&self, survivor: &Survivor) -> f64 {
        let prior = survivor.candidate.likelihood * self.operator_weight(&survivor.candidate);
        prior * weight(&self.group.sites[survivor.site])
    }

    fn operator_weight(&self, candidate: &Candidate) -> f64 {
        self.operator_weights.get(candidate.operator).copied().unwrap_or(1.0)
    }
}

/// How likely the fault is to be here, beside other sites.
fn weight(site: &Site) -> f64 {
    let support = if site.support == Support::Nothing { 1.0 } else { SUPPORT_FACTOR };
    (SUSPICION_STRENGTH * (site.score - 1.0)).exp() * support
}
