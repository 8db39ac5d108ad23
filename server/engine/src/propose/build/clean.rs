//! Runs the tests on a clean install of what a tree's manifests declare, as CI would.
//!
//! Invariant: an install that fails is a failure of the build, and is made anew each time it is asked for.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use redgreen_core::{Bytes, Patch, Stage, TestError, TestId, TestResult, digest};
use redgreen_runners::install::{CleanCopy, InstallError, Installer, Locker};
use redgreen_runners::manifests::declares_dependencies;
use redgreen_runners::{Run, RunRequest, RunnerError, Suite};
use redgreen_sandbox::Layer;
use redgreen_syntax::Ecosystem;
use tracing::info;

use super::dependencies::manifests;
use crate::error::EngineError;
use crate::project::tree::Tree;
use crate::project::{Project, RunSource};

/// The installs of one job, by what their manifests say.
pub(crate) struct Installs {
    ecosystem: Ecosystem,
    made: Mutex<HashMap<String, Arc<Install>>>,
}

struct Install {
    suite: Suite,
    /// Removes it all when it is dropped, so it comes last.
    _copy: CleanCopy,
}

impl Installs {
    pub(crate) fn new(ecosystem: Ecosystem) -> Installs {
        Installs { ecosystem, made: Mutex::default() }
    }
}

impl RunSource for Installs {
    fn run(&self, project: &Project, request: &RunRequest) -> Result<Run, EngineError> {
        let declared = request.patch.only(|file, _| declares_dependencies(file));
        let name = digest(declared.to_diff());
        let cancel = &project.job.cancel;
        // Held until the first run has ended, so that no install is made twice.
        let mut made = self.made.lock();
        if let Some(install) = made.get(&name).cloned() {
            drop(made);
            return Ok(install.suite.run(&RunRequest { first: false, ..request.clone() }, cancel)?);
        }

        project.job.events.stage(Stage::Install);
        info!(ecosystem = ?self.ecosystem, changed_manifests = declared.paths().count(), "making a clean install");
        let copy = clean_copy(project, &declared)?;
        let manifests = manifests(project, &Tree::new(project.mirror.clone()).with(&declared), self.ecosystem);
        let installed = copy.install(&installer(project), self.ecosystem, &manifests, |sandbox, mirror, host| {
            project.settings.suite(sandbox, mirror, host)
        });
        let install = match installed {
            Ok(suite) => Install { suite, _copy: copy },
            Err(InstallError::Failed(why)) => return Ok(failed_install(&why)),
            Err(InstallError::Runner(error)) => return Err(error.into()),
        };
        match install.suite.run(&RunRequest { first: true, ..request.clone() }, cancel) {
            Err(error @ (RunnerError::Setup(_) | RunnerError::MissingDependencies { .. })) => {
                Ok(failed_install(&error.to_string()))
            }
            run => {
                made.insert(name, Arc::new(install));
                Ok(run?)
            }
        }
    }

    fn allows_workers(&self) -> bool {
        false
    }
}

/// A run in which the project fails as a whole.
fn failed_install(why: &str) -> Run {
    info!("the clean install has failed");
    let error = TestError::new(TestError::BUILD, format!("a clean install fails: {why}"));
    let id = TestId::new(".");
    Run { results: [(id.clone(), TestResult::failed(id, error))].into(), ..Run::default() }
}

/// The lock file that the package manager writes for `tree`; `None` if it cannot resolve the manifest.
pub(super) fn lock(project: &Project, tree: &Tree, locker: Locker) -> Result<Option<Bytes>, EngineError> {
    Ok(clean_copy(project, &tree.patch)?.lock(&installer(project), locker)?)
}

fn clean_copy(project: &Project, patch: &Patch) -> Result<CleanCopy, EngineError> {
    let layer = Layer::new(&project.sandbox, &project.mirror, patch, false, false)?;
    let sandbox = project.job.sandbox(&project.settings, &layer.paths().scratch)?;
    Ok(CleanCopy::new(layer, sandbox))
}

fn installer<'a>(project: &'a Project) -> Installer<'a> {
    Installer { host: &project.job.host, limits: project.settings.limits, cancel: &project.job.cancel }
}
