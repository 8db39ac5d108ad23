//! Live tracking: after each change, runs the tests that it most likely affects, and then all of them.
//!
//! ```text
//! save ─► quick_run ─► track ──────────► a search, if tests fail ─► track ──────► prewarm ────► track
//!         (warm, ms)   (cold, urgent)                               (affected)    (a worker)    (all)
//! ```
//!
//! Invariant: only cold runs enter the map, and the map only orders the work. A proof never relies on it, except to
//! narrow its scope, which it then states.

mod changes;
mod cold;
mod map;
mod pending_edits;
mod plan;
mod prewarm;
mod quick_run;
mod warm_answers;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::{Mutex, MutexGuard};
use redgreen_core::{Cancel, Failure, RelPath, SourceText, Status, TestId};
use redgreen_runners::Run;
pub use redgreen_sandbox::Survey;
use tracing::{debug, warn};

pub use self::changes::{is_editor_litter, is_incidental};
pub(crate) use self::cold::track;
use self::map::{CoverageMap, MappedTest};
pub use self::plan::{Focus, Step};
pub use self::quick_run::QuickResults;
pub(crate) use self::warm_answers::WarmRun;
use crate::error::EngineError;
use crate::project::Project;
use crate::request::Job;
use crate::settings::{Settings, cache_dir};
use crate::store::Store;
use crate::trial::WarmWorker;
pub use crate::trial::WorkerPool;

/// The stored map's name. Another form of it takes another name.
const MAP: &str = "live.map.1";

/// What one workspace's jobs share. They run one after another; only a quick run may overlap the job that it replaces.
pub struct Tracker {
    state: Mutex<TrackerState>,
    workers: WorkerPool,
    /// How many workers in a row have failed to start.
    failed_starts: AtomicUsize,
    /// A change was noted that the map may not see. The next job passes that on to it.
    has_unseen_change: AtomicBool,
    /// Trials do not stop with their job, as that would cost the worker, but they do with this.
    closing: Cancel,
}

#[derive(Default)]
struct TrackerState {
    is_loaded: bool,
    map: CoverageMap,
    /// The open files, as the map knows them.
    texts: BTreeMap<RelPath, SourceText>,
    /// The last run, if it was of the whole suite. A search that follows starts from it.
    whole: Option<Run>,
    /// Where the dependencies are installed; `None` until that has been looked up.
    package_folders: Option<BTreeSet<PathBuf>>,
    /// A sentence on each project that the last run of all tests could not start.
    left_out: Vec<String>,
    /// Each test with the verdicts that a waiting worker has given it: whether it passed.
    seen_warm: BTreeSet<(TestId, bool)>,
    /// Someone takes a waiting worker's word for an answer, so it is replaced once it lacks any change.
    answers_callers: bool,
}

/// What the map knows, for an editor to show.
#[derive(Default)]
pub struct Overview {
    pub tests: BTreeMap<TestId, KnownTest>,
    /// Every test has run since anything last changed.
    pub is_confirmed: bool,
    /// But for a change that no test is known to use, which has come since the pass began.
    pub has_incidental_change: bool,
    /// The map shows that some tests may be affected.
    pub has_due: bool,
    /// The whole suite takes little longer than its runner's start.
    pub is_quick: bool,
    /// Where the dependencies are installed.
    pub package_folders: BTreeSet<PathBuf>,
    /// A sentence on each project whose tests cannot be run.
    pub left_out: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub struct KnownTest {
    pub status: Status,
    pub line: Option<u32>,
    pub seconds: f64,
    /// For a failing test, the command that runs it in a terminal.
    pub rerun: Option<String>,
    /// And its launch configuration for a debugger.
    pub debug: Option<serde_json::Value>,
    /// It has run since anything last changed.
    pub is_current: bool,
    /// How it failed, if that was since the editor started.
    pub failure: Option<Failure>,
}

impl Tracker {
    pub fn new(workers: &WorkerPool) -> Arc<Tracker> {
        Arc::new(Tracker {
            state: Mutex::default(),
            workers: workers.clone(),
            failed_starts: AtomicUsize::new(0),
            has_unseen_change: AtomicBool::new(false),
            closing: Cancel::default(),
        })
    }

    /// For a change that the map may not see, such as one to a link or a dependency. Every test is to run again.
    pub fn note_change(&self) {
        self.has_unseen_change.store(true, Ordering::SeqCst);
    }

    pub fn overview(&self, job: &Job) -> Overview {
        let state = self.state(job);
        let is_unchanged = !self.has_unseen_change.load(Ordering::SeqCst);
        let known = |test: &MappedTest| KnownTest {
            status: test.status,
            line: test.line,
            seconds: test.seconds,
            rerun: test.rerun.clone(),
            debug: test.debug.clone(),
            is_current: test.is_current && is_unchanged,
            failure: test.failure.clone(),
        };
        Overview {
            tests: state.map.tests.iter().map(|(id, test)| (id.clone(), known(test))).collect(),
            is_confirmed: state.map.is_confirmed && is_unchanged,
            has_incidental_change: state.map.has_incidental_change,
            has_due: state.map.has_due(),
            is_quick: state.map.is_quick(),
            package_folders: state.package_folders.clone().unwrap_or_default(),
            left_out: state.left_out.clone(),
        }
    }

    /// Ends the workspace's waiting workers, and lets go of what only the next job could have used.
    pub fn rest(&self, job: &Job) {
        let workers = self.workers.take(&job.root).len();
        debug!(workers, "ended the waiting workers");
        self.state.lock().whole = None;
        self.failed_starts.store(0, Ordering::SeqCst);
    }

    pub fn has_worker(&self, job: &Job) -> bool {
        self.workers.has_parked(&job.root)
    }

    /// Stops a trial that is under way. No worker is kept from now on.
    pub fn close(&self) {
        self.closing.cancel();
    }

    fn park(&self, job: &Job, worker: WarmWorker, settings: &Settings) {
        if !self.closing.is_cancelled() {
            self.workers.park(&job.root, worker, settings);
        }
    }

    /// Loads the stored map at first use. A map that cannot be read costs only runs.
    fn state(&self, job: &Job) -> MutexGuard<'_, TrackerState> {
        let mut state = self.state.lock();
        if !state.is_loaded {
            state.is_loaded = true;
            match Store::open(&job.host).and_then(|store| store.get(&job.root, MAP)) {
                Ok(stored) => state.map = stored.unwrap_or_default(),
                Err(error) => warn!(%error, "the stored coverage map cannot be read"),
            }
            debug!(tests = state.map.tests.len(), "loaded the coverage map");
        }
        state
    }
}

/// Takes a copy, as a quick run must not wait for the map while another process holds the database.
fn store_map(project: &Project, mut map: CoverageMap) {
    let Project { job, mask, .. } = project;
    // A test's parameters are part of its id. One that is not stored is found again by the first run after a restart.
    map.tests.retain(|id, _| mask.apply(id.as_str()) == id.as_str());
    for test in map.tests.values_mut() {
        test.rerun = test.rerun.as_deref().map(|command| mask.apply(command));
    }
    if let Err(error) = Store::open(&job.host).and_then(|store| store.set(&job.root, MAP, &map)) {
        warn!(%error, "the coverage map is not stored");
    }
}

/// The workspace's files and folders as they are on disk.
pub fn survey(job: &Job) -> Result<Survey, EngineError> {
    Ok(Survey::take(&job.canonical_root()?, &cache_dir(&job.host), &job.cancel)?)
}

/// Whether the sandbox is too weak for tests to run in the background.
pub fn lacks_full_sandbox(job: &Job) -> bool {
    let sandbox = job.settings().and_then(|settings| job.sandbox(&settings, &cache_dir(&job.host)));
    sandbox.is_ok_and(|sandbox| sandbox.unenforced().is_some())
}
