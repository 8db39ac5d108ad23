//! Coordinates a fix: proposers work side by side, rank hypotheses, and hand in patches to be tried and proven.
//!
//! Invariants: there is one proven patch, which only grows, unless it grows into one that the user has dismissed; one
//! proof runs at a time; and whoever proposed a patch, it meets the same challenge and the same proof.

mod changed_lines;
mod cold_trials;
mod dismissal;
mod findings;
mod own_tests;
mod patience;
mod pin;
mod prove;
mod round;
mod submit;
mod test_update;
mod trim;
mod undecided;

use std::collections::{BTreeMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use redgreen_core::{Investigator, Neighbours, Outcome, Patch, Report, Stats, TestId};
use redgreen_runners::Run;

use self::cold_trials::ColdTrials;
pub(crate) use self::dismissal::Dismissal;
use self::findings::Board;
pub(crate) use self::findings::{Findings, Recalled};
use self::prove::Part;
pub(crate) use self::prove::{Extension, ProofResult, Refusal};
pub(crate) use self::round::Round;
pub(crate) use self::submit::{Author, MAX_GUARDS, MAX_WIDENINGS, Submission};
use self::undecided::Challenges;
pub(crate) use self::undecided::Undecided;
use crate::challenge::Answer;
use crate::error::EngineError;
use crate::locate::Group;
use crate::observe::open_failures;
use crate::project::Project;
use crate::propose::remembered::Memory;
use crate::propose::revert::Past;
use crate::request::Job;
use crate::trial::WorkerPool;
use crate::verify::{Proof, VerifiedPatch};

/// How often a waiting thread looks whether the job has been cancelled.
const TICK: Duration = Duration::from_millis(50);

/// A proposer's whole work. It returns when it has nothing more to try, or when its project is cancelled, as that
/// is once every test is green. An error becomes a warning, since the others may still succeed.
pub(crate) type Proposer<'a> = &'a (dyn Fn(&FixCoordinator) -> Result<(), EngineError> + Sync);

/// A demand beyond the proof. Given a patch and the first run, it says why that patch will not do.
pub(crate) type PatchFilter<'a> = &'a (dyn Fn(&Patch, &Run) -> Option<String> + Sync);

/// What a coordinator takes over from the first run.
pub(crate) struct Start<'a> {
    pub baseline: &'a Run,
    pub groups: &'a [Group],
    pub workers: WorkerPool,
}

pub(crate) struct FixCoordinator<'a> {
    pub project: &'a Project<'a>,
    /// The whole suite on the user's tree, with coverage.
    pub baseline: &'a Run,
    /// The failures and their suspects, by that run alone.
    pub groups: &'a [Group],
    pub memory: Memory,
    pub past: Past,
    pub workers: WorkerPool,
    pub answers: &'a [Answer],
    /// How long to look while nothing promises a fix; `None` for the whole budget.
    pub patience: Option<Duration>,
    started: Instant,
    filter: PatchFilter<'a>,
    challenges: Mutex<Challenges>,
    board: Mutex<Board>,
    cold_trials: Mutex<ColdTrials>,
    state: Mutex<State>,
    changed: Condvar,
    /// Held for the length of a proof.
    proof_turn: Mutex<()>,
}

#[derive(Default)]
struct State {
    proven: Option<VerifiedPatch>,
    /// The changes in it.
    parts: Vec<Part>,
    dismissals: Vec<Dismissal>,
    /// Rises whenever a patch is dismissed, or one is proven that is not the search's own.
    revision: usize,
    /// The proof that failed last.
    refused: Option<Proof>,
    failed_proofs: BTreeMap<Investigator, usize>,
    history: History,
    is_search_over: bool,
}

/// History goes first: until it stands back, no other proposer's patch is proven.
#[derive(Clone, Copy, Default, PartialEq)]
enum History {
    #[default]
    ReadingTheLog,
    /// With this share of the cores.
    Working(f64),
    StandingBack,
}

/// What the proposers came to.
pub(crate) struct FixResult {
    pub proven: Option<VerifiedPatch>,
    /// What replay has shown of it, if it is one change.
    pub neighbours: Option<Neighbours>,
    pub undecided: Undecided,
    pub refused: Option<Proof>,
    pub dismissals: Vec<Dismissal>,
}

impl FixCoordinator<'_> {
    /// Runs `body` with a coordinator, and notes in `report` what came of it. `body` returns the groups as it left them.
    pub fn run(
        project: &Project,
        Start { baseline, groups, workers }: Start,
        filter: PatchFilter,
        answers: &[Answer],
        report: &mut Report,
        body: impl FnOnce(&FixCoordinator, &mut Stats) -> Result<Vec<Group>, EngineError>,
    ) -> Result<FixResult, EngineError> {
        let job = Job { cancel: project.job.cancel.child(), ..project.job.clone() };
        let own = project.on(&job, project.tree.with(&Patch::default()));
        let coordinator = FixCoordinator {
            project: &own,
            baseline,
            groups,
            memory: Memory::of(project),
            past: Past::default(),
            workers,
            answers,
            patience: patience::patience(&project.settings, baseline.seconds),
            started: Instant::now(),
            filter,
            challenges: Mutex::default(),
            board: Mutex::new(Board::new(groups)),
            cold_trials: Mutex::default(),
            state: Mutex::default(),
            changed: Condvar::new(),
            proof_turn: Mutex::new(()),
        };
        coordinator.suspect_the_order();
        let ended = body(&coordinator, &mut report.stats);
        coordinator.report_notes(report);
        let ranked = ended?;
        project.job.cancel.check()?;
        coordinator.report_ranking(ranked, report);
        let undecided = coordinator.settle(project)?;
        let state = coordinator.state.into_inner();
        let neighbours = match &state.parts[..] {
            [only] => only.pinned.neighbours().cloned(),
            _ => None,
        };
        Ok(FixResult {
            proven: state.proven,
            neighbours,
            undecided,
            refused: state.refused,
            dismissals: state.dismissals,
        })
    }

    /// Runs `search` with each of `proposers` beside it on a thread of its own, and waits for them all.
    pub fn beside<T>(
        &self,
        proposers: &[Proposer],
        search: impl FnOnce() -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        std::thread::scope(|scope| {
            for &proposer in proposers {
                scope.spawn(move || self.run_proposer(proposer));
            }
            let ended = catch_unwind(AssertUnwindSafe(search));
            self.state.lock().is_search_over = true;
            self.changed.notify_all();
            if !matches!(ended, Ok(Ok(_))) {
                self.close();
            }
            ended.unwrap_or_else(|panic| resume_unwind(panic))
        })
    }

    pub fn run_proposer(&self, proposer: Proposer) {
        if self.is_over() {
            return;
        }
        match catch_unwind(AssertUnwindSafe(|| proposer(self))) {
            Ok(Err(error)) if error.outcome() != Outcome::Cancelled => {
                self.warn(format!("One line of inquiry was given up: {error}."))
            }
            Ok(_) => {}
            Err(panic) => {
                self.close();
                resume_unwind(panic)
            }
        }
    }

    /// Whether nothing more is wanted of any proposer.
    pub fn is_over(&self) -> bool {
        self.project.job.cancel.is_cancelled()
    }

    pub fn is_out_of_patience(&self) -> bool {
        self.patience.is_some_and(|patience| self.started.elapsed() > patience)
    }

    pub fn close(&self) {
        self.project.job.cancel.cancel();
        self.changed.notify_all();
    }

    fn close_if_all_green(&self) {
        if self.still_red().is_empty() {
            self.close();
        }
    }

    pub fn proven(&self) -> Option<VerifiedPatch> {
        self.state.lock().proven.clone()
    }

    /// Empty until something is proven.
    pub fn proven_patch(&self) -> Patch {
        self.state.lock().proven_patch()
    }

    /// The tests that are red in spite of the proven patch, and for which a fix is wanted.
    pub fn still_red(&self) -> Vec<TestId> {
        let state = self.state.lock();
        let dismissed = state.dismissals.iter().flat_map(|dismissal| &dismissal.tests);
        let settled: HashSet<&TestId> = dismissed.chain(state.targets()).collect();
        let before = open_failures(self.project, self.baseline).into_iter().map(|result| &result.id);
        before.filter(|id| !settled.contains(id)).cloned().collect()
    }

    /// History holds this for as long as it works, and stands back when it drops it.
    pub fn history_turn(&self) -> impl Drop {
        struct Turn<'a>(&'a FixCoordinator<'a>);
        impl Drop for Turn<'_> {
            fn drop(&mut self) {
                self.0.history_stands_back();
            }
        }
        Turn(self)
    }

    /// Gives history this share of the cores, and the search the rest.
    pub fn history_takes_cores(&self, share: f64) {
        self.state.lock().history = History::Working(share);
        self.changed.notify_all();
    }

    /// Leaves the cores to the search, and lets any patch be proven.
    pub fn history_stands_back(&self) {
        self.state.lock().history = History::StandingBack;
        self.changed.notify_all();
    }

    /// Waits for the search to end: for `limit` at most, if there is a core to share with it.
    pub fn await_search(&self, limit: Duration) {
        let deadline = Instant::now() + limit;
        let has_one_core = self.project.settings.workers <= 1;
        self.wait_while(|state| !state.is_search_over && (has_one_core || Instant::now() < deadline));
    }

    fn await_history(&self) {
        self.wait_while(|state| state.history != History::StandingBack);
    }

    fn wait_while(&self, holds: impl Fn(&State) -> bool) {
        let mut state = self.state.lock();
        while holds(&state) && !self.is_over() {
            self.changed.wait_for(&mut state, TICK);
        }
    }
}

impl State {
    fn proven_patch(&self) -> Patch {
        self.proven.as_ref().map(|proven| proven.patch().clone()).unwrap_or_default()
    }

    /// The tests that the proven patch turns green.
    fn targets(&self) -> &[TestId] {
        self.proven.as_ref().map_or(&[], VerifiedPatch::targets)
    }
}
