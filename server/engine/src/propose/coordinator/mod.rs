//! Coordinates a fix: proposers work side by side, enter hypotheses, and hand in patches to be tried and proven.
//!
//! Invariants: there is one proven patch, which only grows, unless it grows into one that the user has dismissed;
//! one proof runs at a time; and whoever proposed a patch, it
//! meets the same proof.

mod dismissal;
mod judge;
mod trim;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use redgreen_core::{
    BreakingChange, Event, EvidenceKind, Hypothesis, Investigator, Outcome, Patch, PatchKind, Report, Stats, TestId,
};
use redgreen_runners::Run;

pub(crate) use self::dismissal::Dismissal;
pub(crate) use self::judge::{Case, Entry, MAX_GUARDS, MAX_WIDENINGS, Ruling, Verdict};
use crate::error::EngineError;
use crate::locate::{Group, Mark, view};
use crate::observe::open_failures;
use crate::project::Project;
use crate::propose::remembered::Memory;
use crate::propose::revert::Past;
use crate::request::Job;
use crate::verify::{Proof, VerifiedPatch};

/// An investigator's whole work. It returns when it has nothing more to try, or when its project is cancelled, as that
/// is once every test is green. An error becomes a warning, since the others may still succeed.
pub(crate) type Proposer<'a> = &'a (dyn Fn(&FixCoordinator) -> Result<(), EngineError> + Sync);

/// A demand beyond the proof. Given a patch and the first run, it says why that patch will not do.
pub(crate) type Demand<'a> = &'a (dyn Fn(&Patch, &Run) -> Option<String> + Sync);

/// History's share of the cores until it has read the log: none, but no other patch is proven before it has.
const UNDECIDED: f64 = f64::MIN_POSITIVE;

type Amendment = Box<dyn FnOnce(&mut Report) + Send>;

pub(crate) struct FixCoordinator<'a> {
    pub project: &'a Project<'a>,
    /// The whole suite on the user's tree, with coverage.
    pub baseline: &'a Run,
    /// The failures and their suspects, by that run alone.
    pub groups: &'a [Group],
    pub memory: Memory,
    pub past: Past,
    demand: Demand<'a>,
    state: Mutex<State>,
    changed: Condvar,
    /// Held for the length of a proof.
    bench: Mutex<()>,
}

#[derive(Default)]
struct State {
    proven: Option<VerifiedPatch>,
    /// The title of each change in it, and the kind that its proposer gave it.
    parts: Vec<(String, PatchKind)>,
    dismissals: Vec<Dismissal>,
    /// How many entries have gone into it or were dismissed, not counting those that the search has had proven.
    entries: usize,
    /// The proof that failed last.
    refused: Option<Proof>,
    failed_proofs: BTreeMap<Investigator, usize>,
    trials: HashMap<String, Arc<Run>>,
    stats: Stats,
    entered: Vec<Hypothesis>,
    /// The search's hypotheses.
    of_code: Vec<Hypothesis>,
    shown: Vec<Hypothesis>,
    marks: Vec<Mark>,
    /// The first that history has found.
    breaking: Option<BreakingChange>,
    /// The share of the cores that history has taken. While it has any, the others' patches wait.
    precedence: f64,
    /// The search has ended.
    is_searched: bool,
    amendments: Vec<Amendment>,
}

/// What the investigators have found so far, beyond the search.
pub(crate) struct Findings {
    pub hypotheses: Vec<Hypothesis>,
    pub marks: Vec<Mark>,
    pub breaking_change: Option<BreakingChange>,
}

/// What the proposers came to.
pub(crate) struct Standing {
    pub proven: Option<VerifiedPatch>,
    pub refused: Option<Proof>,
    pub dismissals: Vec<Dismissal>,
}

impl FixCoordinator<'_> {
    /// Runs `body` with a coordinator, and notes in `report` what came of it. `body` returns the groups as it left them.
    pub fn hold(
        project: &Project,
        (baseline, groups): (&Run, &[Group]),
        demand: Demand,
        report: &mut Report,
        body: impl FnOnce(&FixCoordinator, &mut Stats) -> Result<Vec<Group>, EngineError>,
    ) -> Result<Standing, EngineError> {
        let job = Job { cancel: project.job.cancel.child(), ..project.job.clone() };
        let own = project.on(&job, project.tree.with(&Patch::default()));
        let of_code = view::hypotheses(groups.iter());
        let state = Mutex::new(State { shown: of_code.clone(), of_code, precedence: UNDECIDED, ..State::default() });
        let coordinator = FixCoordinator {
            project: &own,
            baseline,
            groups,
            memory: Memory::of(project),
            past: Past::default(),
            demand,
            state,
            changed: Condvar::new(),
            bench: Mutex::new(()),
        };
        suspect_the_order(&coordinator);
        let ranked =
            body(&coordinator, &mut report.stats).and_then(|ranked| Ok(project.job.cancel.check().map(|()| ranked)?));
        std::mem::take(&mut coordinator.lock().amendments).into_iter().for_each(|amend| amend(report));
        report.breaking_change = report.breaking_change.take().or(coordinator.lock().breaking.take());
        let mut ranked = ranked?;

        for mark in &coordinator.lock().marks {
            ranked.iter_mut().for_each(|group| group.mark(mark));
        }
        view::publish(&ranked, report);
        coordinator.rerank(|state| state.of_code = std::mem::take(&mut report.hypotheses));
        let state = coordinator.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        report.hypotheses = state.shown;
        report.stats.trials += state.stats.trials;
        report.stats.trial_seconds += state.stats.trial_seconds;
        Ok(Standing { proven: state.proven, refused: state.refused, dismissals: state.dismissals })
    }

    /// Runs `main` with each of `proposers` beside it on a thread of its own, and waits for them all.
    pub fn beside<T>(
        &self,
        proposers: &[Proposer],
        main: impl FnOnce() -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        std::thread::scope(|scope| {
            proposers.iter().for_each(|&proposer| drop(scope.spawn(move || self.hear(proposer))));
            let ended = std::panic::catch_unwind(std::panic::AssertUnwindSafe(main));
            self.lock().is_searched = true;
            self.changed.notify_all();
            if !matches!(ended, Ok(Ok(_))) {
                self.close();
            }
            ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Gives one proposer its turn.
    pub fn hear(&self, proposer: Proposer) {
        if self.is_over() {
            return;
        }
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| proposer(self))) {
            Ok(Err(error)) if error.outcome() != Outcome::Cancelled => {
                self.warn(format!("One line of inquiry was given up: {error}."))
            }
            Ok(_) => {}
            Err(panic) => {
                self.close();
                std::panic::resume_unwind(panic)
            }
        }
    }

    /// Whether nothing more is wanted of any proposer.
    pub fn is_over(&self) -> bool {
        self.project.job.cancel.is_cancelled()
    }

    pub fn close(&self) {
        self.project.job.cancel.cancel();
        self.changed.notify_all();
    }

    pub fn proven(&self) -> Option<VerifiedPatch> {
        self.lock().proven.clone()
    }

    /// The tests that are red in spite of the proven patch, and for which a fix is wanted.
    pub fn still_red(&self) -> Vec<TestId> {
        let state = self.lock();
        let targets = state.proven.as_ref().map_or(&[][..], VerifiedPatch::targets);
        let settled: HashSet<&TestId> = state.dismissals.iter().flat_map(|it| &it.tests).chain(targets).collect();
        let before = open_failures(self.project, self.baseline).into_iter().map(|result| &result.id);
        before.filter(|id| !settled.contains(id)).cloned().collect()
    }

    /// Enters a hypothesis, in place of any with the same title.
    pub fn enter(&self, hypothesis: Hypothesis) {
        self.rerank(|state| {
            state.entered.retain(|known| known.title != hypothesis.title);
            state.entered.push(hypothesis);
        });
    }

    /// Waits until history has had its say.
    pub fn findings(&self) -> Findings {
        self.await_history();
        let state = self.lock();
        Findings {
            hypotheses: state.entered.clone(),
            marks: state.marks.clone(),
            breaking_change: state.breaking.clone(),
        }
    }

    /// Adds evidence to the suspects at some lines.
    pub fn mark(&self, mark: Mark) {
        self.lock().marks.push(mark);
    }

    /// Has something written into the report at the end, however the job ends.
    pub fn amend(&self, amendment: impl FnOnce(&mut Report) + Send + 'static) {
        self.lock().amendments.push(Box::new(amendment));
    }

    pub fn broke(&self, change: BreakingChange) {
        self.lock().breaking.get_or_insert(change);
    }

    pub fn warn(&self, warning: String) {
        self.amend(|report| report.warnings.push(warning));
    }

    /// A round of the search, on the proven patch as it stands.
    pub fn round(&self) -> Round<'_> {
        let state = self.lock();
        let earlier = state.proven.as_ref().map(|proven| proven.patch().clone()).unwrap_or_default();
        Round { coordinator: self, entries: state.entries, earlier, marks: AtomicUsize::new(0) }
    }

    fn rerank(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.lock();
        change(&mut state);
        let by_merit =
            |a: &Hypothesis, b: &Hypothesis| a.status.cmp(&b.status).then(b.confidence.total_cmp(&a.confidence));
        let mut ranking = state.entered.clone();
        ranking.sort_by(by_merit);
        // What was tried and refuted says more than a fourth line that merely ran.
        ranking.truncate(view::HYPOTHESES - state.of_code.len().min(2));
        ranking.extend(state.of_code.iter().take(view::HYPOTHESES - ranking.len()).cloned());
        ranking.sort_by(by_merit);
        if ranking != state.shown {
            state.shown.clone_from(&ranking);
            self.project.job.events.emit(Event::Ranked { hypotheses: ranking });
        }
    }

    /// History holds this for as long as it works.
    pub fn precedence(&self) -> impl Drop {
        struct Held<'a>(&'a FixCoordinator<'a>);
        impl Drop for Held<'_> {
            fn drop(&mut self) {
                self.0.take_cores(0.0);
            }
        }
        Held(self)
    }

    /// Gives history this share of the cores, and the search the rest.
    pub fn take_cores(&self, share: f64) {
        self.lock().precedence = share;
        self.changed.notify_all();
    }

    /// Waits for the search to end: for `limit` at most, if there is a core to share with it.
    pub fn await_search(&self, limit: Duration) {
        let deadline = (self.project.settings.workers > 1).then(|| Instant::now() + limit);
        self.wait_while(|state| !state.is_searched && deadline.is_none_or(|deadline| Instant::now() < deadline));
    }

    fn await_history(&self) {
        self.wait_while(|state| state.precedence > 0.0);
    }

    fn wait_while(&self, holds: impl Fn(&State) -> bool) {
        let (mut state, tick) = (self.lock(), Duration::from_millis(50));
        while holds(&state) && !self.is_over() {
            state = self.changed.wait_timeout(state, tick).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Adds the trials of an investigator's own search.
    pub fn count(&self, stats: Stats) {
        let all = &mut self.lock().stats;
        (all.trials, all.trial_seconds) = (all.trials + stats.trials, all.trial_seconds + stats.trial_seconds);
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The test investigator's first question, which the run of a test alone has answered.
fn suspect_the_order(coordinator: &FixCoordinator) {
    let tried = coordinator.groups.iter().filter_map(|group| Some((group.fails_alone?, group.failures[0].short())));
    let Some((fails_alone, test)) = tried.min().filter(|_| coordinator.baseline.results.len() > 1) else { return };
    let title = format!("`{test}` depends on other tests, or on chance");
    let hypothesis = Hypothesis::new(Investigator::Test, title, 0.8);
    coordinator.enter(match fails_alone {
        true => hypothesis.refuted("it fails when it runs alone too"),
        false => hypothesis.because(EvidenceKind::Experiment, "it fails in the suite, and passes when it runs alone"),
    });
}

/// One search, of one state of the tree.
pub(crate) struct Round<'a> {
    coordinator: &'a FixCoordinator<'a>,
    entries: usize,
    /// The proven patch as it began. Only without one are its lines the user's.
    pub earlier: Patch,
    /// How many marks its groups have had.
    marks: AtomicUsize,
}

impl Round<'_> {
    /// Whether another investigator's patch has been proven since it began.
    pub fn is_outdated(&self) -> bool {
        self.coordinator.lock().entries != self.entries || self.coordinator.is_over()
    }

    pub fn habits(&self) -> HashMap<String, f64> {
        self.coordinator.memory.habits()
    }

    /// How many cores the search may use just now.
    pub fn cores(&self) -> usize {
        let workers = self.coordinator.project.settings.workers as f64;
        (workers * (1.0 - self.coordinator.lock().precedence)).round() as usize
    }

    /// Gives the search what the others have found, and the ranking what the search has.
    pub fn review(&self, mut groups: Vec<&mut Group>) {
        if self.earlier.is_empty() {
            let state = self.coordinator.lock();
            for mark in &state.marks[self.marks.swap(state.marks.len(), Ordering::SeqCst)..] {
                groups.iter_mut().for_each(|group| group.mark(mark));
            }
            drop(state);
            let of_code = view::hypotheses(groups.iter().map(|group| &**group));
            self.coordinator.rerank(|state| state.of_code = of_code);
        }
    }
}
