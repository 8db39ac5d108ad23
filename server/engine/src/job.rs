//! A job: one question about one workspace, answered with one report.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use redgreen_core::{
    Cancel, Events, Mask, Origin, Outcome, Patch, PatchKind, RelPath, Report, Status, TestId, TimedEvent,
};
use redgreen_sandbox::{Host, Sandbox};

use crate::live::{self, Focus, Live};
use crate::session::Session;
use crate::store::Recorder;
use crate::{
    BugReport, Consult, EngineError, Fault, Overrides, Settings, VerifiedPatch, apply, doctor, explain, fix, observe,
    reproduce, verify,
};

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
    pub spare: Vec<TestId>,
    /// The [gists](live::gist) of patches that are not to be offered.
    pub dismissed: Vec<String>,
    /// An editor's coverage map, for a job that is about the user's own tree.
    pub live: Option<Arc<Live>>,
    /// The editor's open documents. They are what is tested.
    pub buffers: BTreeMap<RelPath, String>,
    /// Nobody asked for this job, so it takes one core at the lowest priority, briefly, and only in a full sandbox.
    pub unasked: bool,
    /// What a build of this project said elsewhere.
    pub log: Option<crate::BuildLog>,
    /// Write a proven patch to the user's files.
    pub apply: bool,
    /// Without this, a patch of high risk is not written.
    pub confirm: Option<Confirm>,
    /// What the front end knows of where the job came from.
    pub origin: Origin,
    /// Whether a fix or a reproduction may use the model of the settings.
    pub consult: Consult,
    pub events: Events,
    pub cancel: Cancel,
}

#[derive(Clone, Debug)]
pub enum Task {
    Test,
    /// Run the tests that the coverage map has as due.
    Track(Focus),
    Explain,
    Fix,
    Verify(Proposal),
    /// Draft the test for a report, and run nothing.
    Analyze(BugReport),
    Reproduce(BugReport),
    /// Reproduce, then fix. The patch holds the test and the fix.
    FixReport(BugReport),
    /// Write a minimal test of the function that makes a test fail.
    Narrow(Fault),
    Doctor,
    Undo,
    Clean,
    /// List the fixes that are remembered, or forget them.
    Memory {
        clear: bool,
    },
}

impl Task {
    /// The diff that is to be judged.
    pub fn diff(&self) -> Option<&[u8]> {
        match self {
            Task::Verify(Proposal::Diff(diff)) => Some(diff),
            _ => None,
        }
    }

    /// The command under which its runs are kept; `None` for housekeeping.
    fn command(&self) -> Option<&'static str> {
        match self {
            Task::Test => Some("test"),
            Task::Explain => Some("explain"),
            Task::Fix | Task::FixReport(_) => Some("fix"),
            Task::Verify(_) => Some("verify"),
            Task::Analyze(_) | Task::Reproduce(_) | Task::Narrow(_) => Some("repro"),
            _ => None,
        }
    }
}

/// Someone's change, to be proven or rejected.
#[derive(Clone, Debug)]
pub enum Proposal {
    /// A unified diff.
    Diff(Vec<u8>),
    /// The working tree against this revision.
    Since(String),
    Patch(Patch),
}

#[derive(Default)]
pub struct Finished {
    pub report: Report,
    pub verified: Option<VerifiedPatch>,
    /// Every test of the first run.
    pub results: Vec<(TestId, Status)>,
    /// The job's events, with counts thinned out.
    pub events: Vec<TimedEvent>,
    /// For whatever passes the report or the events on. They hold the true text.
    pub mask: Mask,
    /// Its number in the [`Store`](crate::Store), if it was kept.
    pub run: Option<i64>,
}

impl Finished {
    pub(crate) fn end(&mut self, outcome: Outcome, reason: impl Into<String>) {
        (self.report.outcome, self.report.reason) = (outcome, reason.into());
    }

    /// The one way for a fix to get into a report.
    pub(crate) fn offer(&mut self, verified: VerifiedPatch) {
        self.report.patch = Some(verified.patch().clone());
        self.report.kind = Some(verified.kind());
        self.report.title = Some(verified.title().to_owned());
        self.report.impact = Some(verified.impact().clone());
        self.report.neighbours = verified.neighbours().cloned();
        self.report.targets = verified.targets().to_vec();
        self.report.checks = verified.checks().to_vec();
        self.report.scope = verified.scope();
        self.report.warnings.extend_from_slice(verified.warnings());
        self.verified = Some(verified);
    }
}

impl Job {
    pub fn new(root: &Path) -> Job {
        Job {
            root: root.to_owned(),
            host: Host::current(),
            overrides: Overrides::default(),
            tests: Vec::new(),
            spare: Vec::new(),
            dismissed: Vec::new(),
            live: None,
            buffers: BTreeMap::new(),
            unasked: false,
            log: None,
            apply: false,
            confirm: None,
            origin: Origin::default(),
            consult: Consult::No,
            events: Events::default(),
            cancel: Cancel::default(),
        }
    }

    pub fn settings(&self) -> Result<Settings, EngineError> {
        Settings::load(&self.root, &self.host, &self.overrides)
    }

    /// The sandbox of the settings, with the user's exceptions. Unasked work gets none of the host's ports.
    pub(crate) fn sandbox(&self, settings: &Settings, cache: &Path) -> Result<Arc<Sandbox>, EngineError> {
        let mut exceptions = settings.exceptions.clone();
        exceptions.ports.retain(|_| !self.unasked);
        Ok(Arc::new(Sandbox::probe(settings.isolation, settings.layout, &self.host, cache)?.allowing(exceptions)))
    }

    /// What the front end has said of where the job came from, and the rest, as of now.
    pub fn full_origin(&self) -> Origin {
        crate::exhibit::origin(self)
    }

    /// Knows the secrets of the user and of the project, as they are now. It lists the project's files to find them.
    pub fn mask(&self) -> Mask {
        crate::secrets::mask(self)
    }

    /// Never fails: what goes wrong, a panic included, is the report's outcome.
    pub fn run(&self, task: Task) -> Finished {
        let (recorder, mut finished) = (Recorder::start(task.command()), Finished::default());
        let can_consult = matches!(task, Task::Fix | Task::Reproduce(_) | Task::FixReport(_));
        let consult = if can_consult { self.consult } else { Consult::No };
        let job = Job { events: recorder.events(self.events.clone()), consult, ..self.clone() };
        finished.report.origin = self.full_origin();
        // Housekeeping runs no test, and the answer to a save stays on the screen and must not wait.
        if task.command().is_some() || matches!(task, Task::Doctor) {
            finished.mask = self.mask();
        }
        let panicked = |_| {
            Err(EngineError::Tool(
                "redgreen met a bug of its own; please report it with the text on standard error".to_owned(),
            ))
        };
        if let Err(error) = catch_unwind(AssertUnwindSafe(|| job.perform(task, &mut finished))).unwrap_or_else(panicked)
        {
            error.conclude(&mut finished.report);
            finished.verified = None;
        }
        if finished.report.patch.is_none() {
            finished.report.kind = None;
        }
        recorder.finish(self, &mut finished);
        finished
    }

    fn perform(&self, task: Task, finished: &mut Finished) -> Result<(), EngineError> {
        match task {
            Task::Undo => apply::undo(self, finished),
            Task::Clean => crate::clean::clean(self, finished),
            Task::Memory { clear } => crate::memory::manage(self, clear, finished),
            Task::Doctor => self.in_session(finished, doctor::doctor),
            Task::Test => self.in_session(finished, observe::test),
            Task::Track(focus) => self.in_session(finished, |session, finished| live::track(session, &focus, finished)),
            Task::Explain => self.in_session(finished, explain::explain),
            Task::Fix => self.in_session(finished, fix::fix),
            Task::Analyze(report) => reproduce::analyze(self, &report, finished),
            Task::Reproduce(report) => {
                self.in_session(finished, |session, finished| reproduce::reproduce(session, &report, finished))
            }
            Task::Narrow(fault) => {
                self.in_session(finished, |session, finished| reproduce::narrow(session, &fault, finished))
            }
            Task::FixReport(report) => {
                self.in_session(finished, |session, finished| reproduce::fix_report(session, &report, finished))
            }
            Task::Verify(proposal) => {
                self.in_session(finished, |session, finished| verify::verify(session, proposal, finished))
            }
        }
    }

    fn in_session(
        &self,
        finished: &mut Finished,
        stage: impl FnOnce(&Session, &mut Finished) -> Result<(), EngineError>,
    ) -> Result<(), EngineError> {
        let session = Session::open(self, &finished.mask, &mut finished.report)?;
        let ended = stage(&session, finished);
        session.model.iter().for_each(|model| model.conclude(finished));
        ended?;
        if finished.verified.is_none() && finished.report.patch.is_some() {
            finished.report.kind = Some(PatchKind::Reproduction);
        }
        crate::exhibit::place_diffs(&session, &mut finished.report);
        crate::exhibit::suspects(&session, &finished.report);
        if !session.mirror.is_current(&session.sandbox) {
            let warning = "Files changed while this ran. The result holds for them as they were at its start.";
            finished.report.warnings.push(warning.to_owned());
        }
        // A report holds a patch only if that is a proven fix or a confirmed reproduction.
        if let Some(patch) = finished.report.patch.as_ref().filter(|_| self.apply) {
            match apply::consent(self, &finished.report)
                .and_then(|yes| yes.then(|| apply::apply(self, patch)).transpose())
            {
                Ok(written) => finished.report.applied = written.is_some(),
                // The patch stays in the report, so that the work is not lost.
                Err(error) => {
                    finished.end(error.outcome(), format!("The patch is proven, but was not applied: {error}."))
                }
            }
        }
        Ok(())
    }

    pub(crate) fn canonical_root(&self) -> Result<PathBuf, EngineError> {
        let shown = self.root.display();
        let root = self.root.canonicalize();
        let root = root.map_err(|error| {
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
