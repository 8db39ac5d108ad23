//! What every stage of one job works with.

pub(crate) mod delta_debug;
mod files;
pub(crate) mod git;
pub(crate) mod green_state;
pub(crate) mod marks;
pub(crate) mod outline;
pub(crate) mod sandbox_failures;
pub(crate) mod secrets;
pub(crate) mod tree;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use redgreen_core::{FileChange, Mask, Patch, RelPath, Report, SourceText, Stage, TestId};
use redgreen_runners::{Role, Run, RunRequest, RunnerError, Suite};
use redgreen_sandbox::{Mirror, Sandbox};
use redgreen_syntax::Language;
use tracing::{debug, info};

pub(crate) use self::files::with_modes;
use self::git::GitCache;
use self::tree::Tree;
use crate::error::EngineError;
use crate::request::Job;
use crate::settings::{Settings, cache_dir};

/// What a background job may spend on running tests, and on a search.
const BACKGROUND_RUN: Duration = Duration::from_secs(30);
const BACKGROUND_SEARCH: Duration = Duration::from_secs(10);

pub(crate) struct Project<'a> {
    pub job: &'a Job,
    pub settings: Settings,
    pub mask: Mask,
    pub sandbox: Arc<Sandbox>,
    pub mirror: Arc<Mirror>,
    pub suite: Arc<Suite>,
    /// The user's tree as they see it, unsaved buffers included.
    pub tree: Tree,
    pub runs: Arc<dyn RunSource>,
    pub git: Arc<GitCache>,
}

/// Runs some tests with a patch of the project's tree.
pub(crate) type Trial<'a> = &'a dyn Fn(&Patch, &[TestId]) -> Result<Arc<Run>, EngineError>;

/// Makes a project's cold runs: on its own dependencies, on a clean install, or through an editor's tracker.
pub(crate) trait RunSource: Send + Sync {
    fn run(&self, project: &Project, request: &RunRequest) -> Result<Run, EngineError>;

    /// Whether a warm worker sees the same dependencies as these runs do.
    fn allows_workers(&self) -> bool {
        true
    }
}

struct Direct;

impl RunSource for Direct {
    fn run(&self, project: &Project, request: &RunRequest) -> Result<Run, EngineError> {
        project.run_installing(request)
    }
}

impl<'a> Project<'a> {
    /// Takes the snapshot and finds the projects, and notes both in `report`.
    pub fn open(
        job: &'a Job,
        mut settings: Settings,
        mask: &Mask,
        git: Arc<GitCache>,
        report: &mut Report,
    ) -> Result<Project<'a>, EngineError> {
        let root = job.canonical_root()?;
        job.events.stage(Stage::Snapshot);
        let sandbox = job.sandbox(&settings, &cache_dir(&job.host))?;
        if job.background {
            if sandbox.unenforced().is_some() {
                return Err(EngineError::Setup(
                    "tests run unasked only in a full sandbox; start them with a command".to_owned(),
                ));
            }
            settings.workers = 1;
            settings.limits.background = settings.low_priority;
            settings.budget = settings.budget.min(BACKGROUND_SEARCH);
            settings.proof_budget = settings.proof_budget.min(BACKGROUND_RUN);
        }
        let mirror = Arc::new(Mirror::open(&sandbox, &root, &job.cancel)?);
        redgreen_sandbox::sweep(sandbox.cache());
        let mut suite = settings.suite(sandbox.clone(), mirror.clone(), &job.host);
        report.warnings.extend(sandbox_failures::check_links(&job.host, &sandbox, &mirror, suite.as_mut().ok())?);
        let suite = suite?;
        let on_disk = Tree::new(mirror.clone());
        let tree = on_disk.with(&unsaved(job, &mirror, &on_disk));

        debug!(
            root = %root.display(),
            isolation = sandbox.isolation().name(),
            files = mirror.files().len(),
            unsaved = tree.patch.paths().count(),
            "took the snapshot"
        );
        report.isolation = Some(sandbox.isolation().name().to_owned());
        report.snapshot = Some(redgreen_core::digest(mirror.snapshot() + &tree.patch.to_diff()));
        report.runners = suite.infos();
        report.warnings.extend(sandbox.unenforced().map(str::to_owned));
        Ok(Project {
            job,
            settings,
            mask: mask.clone(),
            sandbox,
            mirror,
            suite: Arc::new(suite),
            tree,
            runs: Arc::new(Direct),
            git,
        })
    }

    /// The same workspace, for another question about another state of it.
    pub fn on<'b>(&self, job: &'b Job, tree: Tree) -> Project<'b> {
        Project {
            job,
            settings: self.settings.clone(),
            mask: self.mask.clone(),
            sandbox: self.sandbox.clone(),
            mirror: self.mirror.clone(),
            suite: self.suite.clone(),
            tree,
            runs: self.runs.clone(),
            git: self.git.clone(),
        }
    }

    /// Whether this is code under test, in a language that redgreen reads, and not ignored by git.
    pub fn is_own_code(&self, file: &RelPath) -> bool {
        Language::of(file).is_some() && self.suite.role(file) == Role::Source && !self.mirror.is_ignored(file)
    }

    /// A cold run of `tests` on `tree`.
    pub fn request(&self, tree: &Tree, tests: &[TestId]) -> RunRequest {
        RunRequest { patch: tree.patch.clone(), tests: Some(tests.to_vec()), ..RunRequest::default() }
    }

    pub fn run(&self, request: &RunRequest) -> Result<Run, EngineError> {
        self.runs.run(self, request)
    }

    /// Installs missing dependencies first, if the user has allowed it.
    pub fn run_installing(&self, request: &RunRequest) -> Result<Run, EngineError> {
        let run = self.suite.run(request, &self.job.cancel);
        let lacks =
            matches!(run, Err(RunnerError::MissingDependencies { .. }) | Ok(Run { lacks_dependencies: true, .. }));
        if !lacks || !request.first {
            return Ok(run?);
        }
        if !self.settings.allow_network || self.job.background {
            info!(allow_network = self.settings.allow_network, "dependencies are missing, and are not installed");
            return Ok(run?);
        }
        info!("installing missing dependencies");
        self.job.events.stage(Stage::Install);
        self.suite.install(&self.job.cancel)?;
        self.mirror.note_installs();
        self.job.events.stage(Stage::Observe);
        Ok(self.suite.run(request, &self.job.cancel)?)
    }

    /// Independent runs, side by side. The results are in the order of the requests.
    pub fn run_all(&self, requests: &[RunRequest]) -> Result<Vec<Run>, EngineError> {
        let next = AtomicUsize::new(0);
        let work = |_thread| {
            let mut done = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::SeqCst);
                let Some(request) = requests.get(index) else { return done };
                done.push((index, self.run(request)));
            }
        };
        let threads = self.settings.workers.min(requests.len());
        let mut runs: Vec<_> = side_by_side(0..threads, work).into_iter().flatten().collect();
        runs.sort_by_key(|(index, _)| *index);
        runs.into_iter().map(|(_, run)| run).collect()
    }
}

/// Calls `work` for each item on a thread of its own.
pub(crate) fn side_by_side<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

/// How the editor's open documents differ from the files on disk.
fn unsaved(job: &Job, mirror: &Mirror, on_disk: &Tree) -> Patch {
    let mut patch = Patch::default();
    for (path, text) in job.buffers.iter().filter(|(path, _)| mirror.can_write(path)) {
        let saved = on_disk.read(path);
        if saved.as_ref().is_some_and(|bytes| SourceText::decode(bytes).as_str() == text) {
            continue;
        }
        match on_disk.rewrite(path, text) {
            Some(change) => patch = patch.then(&change),
            // A character that the file's encoding lacks would make the editor save it as UTF-8.
            None => patch.push(path.clone(), FileChange::new(saved, Some(text.as_bytes().into()))),
        }
    }
    patch
}
