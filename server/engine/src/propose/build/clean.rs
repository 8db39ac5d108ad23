//! Runs the tests on a clean install of what a tree's manifests declare, as CI would.
//!
//! Invariants: an installer runs in the sandbox, with the network and without install scripts where it allows that; the
//! tests never have the network; and an install that fails is a failure of the build, made anew each time it is asked for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use redgreen_core::{Bytes, Patch, RelPath, Stage, TestError, TestId, TestResult, digest};
use redgreen_runners::{NPM_INSTALL_FLAGS, Run, RunRequest, RunnerError, Suite};
use redgreen_sandbox::{Command, Host, Layer, Mirror, Sandbox};

use super::imports::Family;
use super::manifests;
use crate::error::EngineError;
use crate::project::install::{Installer, Refusal, activate, refusal};
use crate::project::tree::Tree;
use crate::project::{Project, RunSource, declares_dependencies};

pub(crate) const LOCK: &str = "package-lock.json";

/// The installs of one job, by what their manifests say.
pub(crate) struct Installs {
    family: Family,
    made: Mutex<HashMap<String, Arc<Install>>>,
}

struct Install {
    suite: Suite,
    /// Removes it all when it is dropped, so it comes last.
    _copy: Copy,
}

/// A copy of the workspace without its dependencies, as a workspace of its own.
struct Copy {
    sandbox: Arc<Sandbox>,
    layer: Layer,
}

impl RunSource for Installs {
    fn run(&self, project: &Project, request: &RunRequest) -> Result<Run, EngineError> {
        self.run_installed(project, request)
    }

    fn allows_workers(&self) -> bool {
        false
    }
}

impl Installs {
    pub(crate) fn new(family: Family) -> Installs {
        Installs { family, made: Mutex::default() }
    }

    fn run_installed(&self, project: &Project, request: &RunRequest) -> Result<Run, EngineError> {
        let declared = request.patch.only(|file, _| declares_dependencies(file));
        let (name, cancel) = (digest(declared.to_diff()), &project.job.cancel);
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(install) = made.get(&name).cloned() {
            drop(made);
            return Ok(install.suite.run(&RunRequest { first: false, ..request.clone() }, cancel)?);
        }
        project.job.events.stage(Stage::Install);
        let refusal = match self.install(project, &declared)? {
            Ok(install) => match install.suite.run(&RunRequest { first: true, ..request.clone() }, cancel) {
                Err(error @ (RunnerError::Setup(_) | RunnerError::MissingDependencies { .. })) => error.to_string(),
                run => {
                    made.insert(name, Arc::new(install));
                    return Ok(run?);
                }
            },
            Err(refusal) => refusal,
        };
        let error = TestError::new(TestError::BUILD, format!("a clean install fails: {refusal}"));
        let id = TestId::new(".");
        Ok(Run { results: [(id.clone(), TestResult::failed(id, error))].into(), ..Run::default() })
    }

    fn install(&self, project: &Project, declared: &Patch) -> Result<Result<Install, Refusal>, EngineError> {
        let (copy, settings, mut host) = (Copy::new(project, declared)?, &project.settings, project.job.host.clone());
        let root = copy.layer.tree();
        match self.family {
            Family::Node => {
                let verb = if root.join(LOCK).exists() { "ci" } else { "install" };
                let layer = match copy.npm(project, &[verb])? {
                    Ok(layer) => layer,
                    Err(refusal) => return Ok(Err(refusal)),
                };
                // A project without dependencies gets no such folder.
                let _ = std::fs::rename(layer.tree().join("node_modules"), root.join("node_modules"));
            }
            Family::Python => {
                let all = manifests::all(&Tree::new(project.mirror.clone()).with(declared), project.mirror.files());
                let wanted = all.iter().filter(|it| it.family == Family::Python).map(manifests::Manifest::requirements);
                let Some(wanted) = wanted.collect::<Option<Vec<_>>>() else {
                    return Ok(Err("pyproject.toml cannot be read".to_owned()));
                };
                let venv = match copy.pip(project, &wanted.concat())? {
                    Ok(venv) => venv,
                    Err(refusal) => return Ok(Err(refusal)),
                };
                activate(&mut host, &venv);
                // Installing the project itself would run its build script.
                host.env.insert("PYTHONPATH".to_owned(), root.join("src").display().to_string());
            }
            Family::Java => {}
        }
        let mirror = copy.mirror(project)?;
        let found = settings.suite(copy.sandbox.clone(), mirror, &host);
        let fetch = |suite: Suite| {
            if self.family == Family::Java { suite.install(&project.job.cancel).map(|()| suite) } else { Ok(suite) }
        };
        match found.and_then(fetch) {
            Ok(suite) => Ok(Ok(Install { suite, _copy: copy })),
            Err(RunnerError::Broken { output, .. } | RunnerError::Setup(output)) => Ok(Err(refusal(&output))),
            Err(error) => Err(error.into()),
        }
    }
}

/// The lock file that npm writes for `tree`; `None` if it cannot resolve the manifest.
pub(crate) fn lock(project: &Project, tree: &Tree) -> Result<Option<Bytes>, EngineError> {
    let copy = Copy::new(project, &tree.patch)?;
    let layer = copy.npm(project, &["install", "--package-lock-only"])?.ok();
    let lock = layer
        .as_ref()
        .map(|layer| layer.tree().join(LOCK))
        .filter(|lock| lock.symlink_metadata().is_ok_and(|it| it.is_file()));
    Ok(lock.and_then(|lock| std::fs::read(lock).ok()).map(Into::into))
}

impl Copy {
    fn new(project: &Project, patch: &Patch) -> Result<Copy, EngineError> {
        let layer = Layer::new(&project.sandbox, &project.mirror, patch, false, false)?;
        // Some layouts link the user's own packages in.
        for borrowed in ["node_modules", ".venv", "venv"] {
            let _ = std::fs::remove_dir_all(layer.tree().join(borrowed));
        }
        Ok(Copy { sandbox: project.job.sandbox(&project.settings, &layer.paths().scratch)?, layer })
    }

    fn mirror(&self, project: &Project) -> Result<Arc<Mirror>, EngineError> {
        let root = self.layer.tree();
        Ok(Arc::new(Mirror::open(&self.sandbox, &root.canonicalize().unwrap_or(root), &project.job.cancel)?))
    }

    fn npm(&self, project: &Project, args: &[&str]) -> Result<Result<Layer, Refusal>, EngineError> {
        let host = &project.job.host;
        let (node, npm) = (program(host, "node")?, program(host, "npm")?);
        let layer = Layer::new(&self.sandbox, &self.mirror(project)?, &Patch::default(), true, false)?;
        let command = Command::new(&node, &layer.paths().root).arg(&npm).args(args).args(NPM_INSTALL_FLAGS);
        Ok(installer(project, &layer, &[&node, &npm]).run(&command)?.map(|()| layer))
    }

    /// Returns the new environment.
    fn pip(&self, project: &Project, wanted: &[String]) -> Result<Result<PathBuf, Refusal>, EngineError> {
        let host = &project.job.host;
        let active = host.var("VIRTUAL_ENV").and_then(|dir| Path::new(dir).join("bin/python").canonicalize().ok());
        let python = active.map_or_else(|| program(host, "python3"), Ok)?;
        let layer = Layer::new(&self.sandbox, &self.mirror(project)?, &Patch::default(), true, false)?;
        // A package without a wheel would have its setup.py run.
        let options = ["--only-binary=:all:", "--no-compile"].map(str::to_owned);
        installer(project, &layer, &[&python]).pip(&python, &[&options, wanted].concat())
    }
}

fn program(host: &Host, name: &str) -> Result<PathBuf, EngineError> {
    let found = host.which(name).and_then(|path| path.canonicalize().ok());
    found.ok_or_else(|| EngineError::Setup(format!("`{name}` is not on PATH; install it to have dependencies proven")))
}

fn installer<'a>(project: &'a Project, layer: &'a Layer, programs: &[&Path]) -> Installer<'a> {
    let toolchains = programs.iter().filter_map(|program| program.ancestors().nth(2)).map(Path::to_owned).collect();
    Installer { job: project.job, layer, limits: project.settings.limits, toolchains }
}

pub(crate) fn lock_file() -> RelPath {
    RelPath::new(LOCK).unwrap_or_default()
}
