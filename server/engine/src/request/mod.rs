//! What a front end asks of the engine: which project, with which settings, and who listens.

mod build_log;
mod test_id;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use redgreen_core::{Cancel, Events, Mask, Origin, RelPath, Report, TestId};
use redgreen_models::EditorChat;
use redgreen_sandbox::{Host, Sandbox};

pub use self::build_log::BuildLog;
pub use self::test_id::test_id;
use crate::error::EngineError;
use crate::settings::{Overrides, Settings, is_of_project};

/// Whether a job may use the model of its settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Consult {
    #[default]
    No,
    Ask,
    /// Put the first prompt in the report, and send nothing.
    Preview,
}

/// Says whether the patch of this report may be written, though its risk is high.
pub type Confirm = Arc<dyn Fn(&Report) -> bool + Send + Sync>;

#[derive(Clone)]
pub struct Job {
    pub root: PathBuf,
    pub host: Host,
    /// Flags, or the editor's settings.
    pub overrides: Overrides,
    /// The tests to run, or the targets of a fix or a proof. Empty for all. An id may name a file or a folder.
    pub tests: Vec<TestId>,
    /// Failing tests that are red on purpose: they are reported, and no cause or fix is looked for.
    pub expected_failures: Vec<TestId>,
    /// The user's answers to the last questions of `fix`, in the order in which those were asked.
    pub answers: Vec<String>,
    /// The call that the answer is about. If the open question is about another, the job is refused.
    pub answered_call: Option<String>,
    /// The [ids](crate::patch_id) of patches that are not to be offered.
    pub dismissed: Vec<String>,
    /// The editor's open documents. They are what is tested.
    pub buffers: BTreeMap<RelPath, String>,
    /// Nobody asked for this job, so it takes one core at a low priority, briefly, and only in a full sandbox.
    pub background: bool,
    /// What a build of this project said elsewhere.
    pub log: Option<BuildLog>,
    /// The report that the failing tests were written from.
    pub bug_report: Option<String>,
    /// Judge a change by the tests as it has edited them.
    pub accepts_test_edits: bool,
    /// Write a proven patch to the user's files.
    pub apply: bool,
    /// Without this, a patch of high risk is not written.
    pub confirm: Option<Confirm>,
    /// What the front end knows of where the job came from.
    pub origin: Origin,
    /// Whether a fix or a reproduction may use the model of the settings.
    pub consult: Consult,
    /// The way to the editor's own models, if it has any.
    pub editor_chat: Option<EditorChat>,
    /// The mask, if the caller has just made it for this job. Else the job makes its own. A mask knows the secrets of
    /// one moment, so none is kept for a later job.
    pub mask: Option<Mask>,
    pub events: Events,
    pub cancel: Cancel,
}

impl Job {
    pub fn new(root: &Path) -> Job {
        Job {
            root: root.to_owned(),
            host: Host::current(),
            overrides: Overrides::default(),
            tests: Vec::new(),
            expected_failures: Vec::new(),
            answers: Vec::new(),
            answered_call: None,
            dismissed: Vec::new(),
            buffers: BTreeMap::new(),
            background: false,
            log: None,
            bug_report: None,
            accepts_test_edits: false,
            apply: false,
            confirm: None,
            origin: Origin::default(),
            consult: Consult::No,
            editor_chat: None,
            mask: None,
            events: Events::default(),
            cancel: Cancel::default(),
        }
    }

    pub fn settings(&self) -> Result<Settings, EngineError> {
        Settings::load(&self.root, &self.host, &self.overrides)
    }

    /// A program of the user's. One that a project has put on the PATH, as its environment does, counts only by its path.
    pub(crate) fn own_program(&self, name: &str) -> Option<PathBuf> {
        let folders = std::env::split_paths(self.host.var("PATH").unwrap_or_default());
        let path =
            std::env::join_paths(folders.filter(|folder| !is_of_project(folder, &self.root, &self.host))).ok()?;
        let mut host = self.host.clone();
        host.env.insert("PATH".to_owned(), path.to_string_lossy().into_owned());
        host.which(name)
    }

    /// The sandbox of the settings, with the user's exceptions. Background work gets none of the host's ports.
    pub(crate) fn sandbox(&self, settings: &Settings, cache: &Path) -> Result<Arc<Sandbox>, EngineError> {
        let mut exceptions = settings.exceptions.clone();
        if self.background {
            exceptions.ports.clear();
        }
        let sandbox = Sandbox::probe(settings.isolation, settings.layout, &self.host, cache)?;
        Ok(Arc::new(sandbox.allowing(exceptions)))
    }

    /// What the front end has said of where the job came from, and the rest, as of now.
    pub fn full_origin(&self) -> Origin {
        let mut origin = self.origin.clone();
        if origin.project.is_empty() {
            let root = self.root.canonicalize().unwrap_or_default();
            origin.project = root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        }
        origin.started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        origin.platform = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
        origin.versions.insert("redgreen".to_owned(), env!("CARGO_PKG_VERSION").to_owned());
        origin
    }

    /// An error says why the folder cannot be a project.
    pub fn canonical_root(&self) -> Result<PathBuf, EngineError> {
        let shown = self.root.display();
        let root = self.root.canonicalize().map_err(|error| {
            EngineError::BadInput(format!("cannot open {shown}: {error}; give the project's folder"))
        })?;
        if !root.is_dir() {
            return Err(EngineError::BadInput(format!(
                "{shown} is a file; give the project's folder, and name tests with --test"
            )));
        }
        if self.host.home().canonicalize().is_ok_and(|home| home.starts_with(&root)) {
            let why = "holds your home folder, which tests must not see; run redgreen in a project's own folder";
            return Err(EngineError::Setup(format!("{} {why}", root.display())));
        }
        Ok(root)
    }
}
