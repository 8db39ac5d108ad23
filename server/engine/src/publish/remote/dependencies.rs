//! Installs what a new clone's tests need, where its runner does not do that on demand.

use std::sync::Arc;

use redgreen_core::Stage;
use redgreen_runners::install::{CloneInstall, Installer};
use redgreen_sandbox::Mirror;

use crate::error::EngineError;
use crate::request::Job;
use crate::settings::cache_dir;

/// The job's environment then leads to what was installed.
pub(super) fn install(job: &mut Job) -> Result<(), EngineError> {
    let settings = job.settings()?;
    let sandbox = job.sandbox(&settings, &cache_dir(&job.host))?;
    let mirror = Arc::new(Mirror::open(&sandbox, &job.canonical_root()?, &job.cancel)?);
    let Some(install) = CloneInstall::plan(&mirror, &job.host) else { return Ok(()) };
    job.events.stage(Stage::Install);
    let installer = Installer { host: &job.host, limits: settings.limits, cancel: &job.cancel };
    job.host = install.run(&installer, &sandbox, &mirror)?;
    Ok(())
}
