//! Settings: flags or the editor's, then the project's `redgreen.toml`, then the user's `config.toml`.
//!
//! Invariant: a file inside the workspace cannot loosen the sandbox or give consent.

mod overrides;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use redgreen_core::time_limit;
use redgreen_models::ModelSettings;
use redgreen_runners::{RunnerError, RunnerSettings, Suite};
use redgreen_sandbox::{Exceptions, Host, Isolation, Layout, Limits, Mirror, Sandbox};

use self::overrides::{Author, read};
pub use self::overrides::{Overrides, RunMode};
use crate::error::EngineError;

const DEFAULT_BUDGET_SECONDS: f64 = 60.0;
const DEFAULT_PROOF_BUDGET_SECONDS: f64 = 300.0;
const DEFAULT_TEST_TIMEOUT_SECONDS: f64 = 30.0;
const DEFAULT_WORKER_IDLE_SECONDS: f64 = 300.0;
/// Without a setting there is a worker for each core, up to this many.
const MAX_DEFAULT_WORKERS: usize = 8;
const MAX_WORKERS: usize = 64;

#[derive(Clone, Debug)]
pub struct Settings {
    pub budget: Duration,
    /// The budget is not the default, so a search goes on though nothing promises a fix.
    pub(crate) has_own_budget: bool,
    pub proof_budget: Duration,
    pub test_timeout: Duration,
    pub run: RunMode,
    pub isolation: Isolation,
    pub allow_network: bool,
    pub github_api_url: Option<String>,
    /// How many runs or workers go side by side.
    pub workers: usize,
    /// How long an editor's warm worker waits for the next save.
    pub(crate) worker_idle: Duration,
    /// Whether background work yields to everything else.
    pub low_priority: bool,
    pub(crate) layout: Option<Layout>,
    pub(crate) limits: Limits,
    pub(crate) exceptions: Exceptions,
    pub(crate) runner: RunnerSettings,
    pub(crate) models: ModelSettings,
}

impl Settings {
    /// The model that a job would ask, such as "qwen3 (ollama)".
    pub fn model_name(&self) -> Option<String> {
        self.models.agent.clone().or_else(|| self.models.choice()?.name())
    }

    /// Whether a failure that the search leaves is put to the model after a save.
    pub fn asks_model_on_save(&self) -> bool {
        self.models.model_on_save == Some(true)
    }

    pub(crate) fn suite(&self, sandbox: Arc<Sandbox>, mirror: Arc<Mirror>, host: &Host) -> Result<Suite, RunnerError> {
        Suite::discover(sandbox, mirror, host, self.runner.clone(), self.limits, self.test_timeout)
    }

    pub(crate) fn load(root: &Path, host: &Host, given: &Overrides) -> Result<Settings, EngineError> {
        let project = read(&root.join("redgreen.toml"), Author::Project)?;
        let user = read_user_file(root, host)?;
        let sources = Sources([given, &project, &user]);
        let env: BTreeMap<String, String> = sources.0.iter().rev().flat_map(|from| from.env.clone()).collect();
        check_variables(&env)?;
        let exceptions = exceptions(root, host, &user.allow)?;
        // Runs side by side would meet in a server of the host's.
        let max_workers = if exceptions.ports.is_empty() { MAX_WORKERS } else { 1 };
        let mut limits = Limits::default();
        if let Some(megabytes) = sources.first(|from| from.memory_mb) {
            limits.memory_bytes = megabytes.saturating_mul(1 << 20);
        }
        // A project may ask for fewer background runs than the user allows, never for more.
        let fewest_runs = [project.run, user.run].into_iter().flatten().max_by_key(|&mode| mode as u8);
        let layout = host.var("REDGREEN_LAYOUT").map(str::parse).transpose();
        Ok(Settings {
            budget: sources.time("budget", |from| from.budget, DEFAULT_BUDGET_SECONDS)?,
            has_own_budget: sources.first(|from| from.budget).is_some(),
            proof_budget: sources.time("proof_budget", |from| from.proof_budget, DEFAULT_PROOF_BUDGET_SECONDS)?,
            test_timeout: sources.time("test_timeout", |from| from.test_timeout, DEFAULT_TEST_TIMEOUT_SECONDS)?,
            run: given.run.or(fewest_runs).unwrap_or_default(),
            isolation: sources.first(|from| from.isolation).unwrap_or_default(),
            allow_network: sources.first(|from| from.allow_network).unwrap_or(false),
            github_api_url: sources.first(|from| from.github_api_url.clone()),
            workers: sources.first(|from| from.workers).unwrap_or_else(default_workers).clamp(1, max_workers),
            exceptions,
            worker_idle: sources.time("worker_idle", |from| from.worker_idle, DEFAULT_WORKER_IDLE_SECONDS)?,
            low_priority: sources.first(|from| from.low_priority).unwrap_or(true),
            layout: layout.map_err(|error| EngineError::BadInput(format!("REDGREEN_LAYOUT: {error}")))?,
            limits,
            models: given.models.over(&user.models),
            runner: RunnerSettings {
                command: sources.first(|from| from.command.clone()),
                env,
                folders: sources.first(|from| from.folders.clone()).unwrap_or_default(),
                services: sources.first(|from| from.services.clone()).unwrap_or_default(),
            },
        })
    }
}

/// In the order in which they are asked.
struct Sources<'a>([&'a Overrides; 3]);

impl Sources<'_> {
    fn first<T>(&self, get: impl Fn(&Overrides) -> Option<T>) -> Option<T> {
        self.0.into_iter().find_map(get)
    }

    fn time(&self, name: &str, get: impl Fn(&Overrides) -> Option<f64>, default: f64) -> Result<Duration, EngineError> {
        time_limit(name, self.first(get).unwrap_or(default)).map_err(EngineError::BadInput)
    }
}

fn read_user_file(root: &Path, host: &Host) -> Result<Overrides, EngineError> {
    let file = user_file(host);
    read(&file, if is_of_project(&file, root, host) { Author::Project } else { Author::User })
}

pub(crate) fn user_file(host: &Host) -> PathBuf {
    own_dir(host, "XDG_CONFIG_HOME", ".config").join("config.toml")
}

/// A project can point the folders for settings and state at itself, as with direnv. A home folder is no project.
pub(crate) fn is_of_project(path: &Path, root: &Path, host: &Host) -> bool {
    let is_inside = |path: &Path| {
        root.canonicalize().is_ok_and(|root| path.canonicalize().is_ok_and(|path| path.starts_with(root)))
    };
    is_inside(path) && !is_inside(&host.home())
}

fn default_workers() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_DEFAULT_WORKERS))
}

fn check_variables(env: &BTreeMap<String, String>) -> Result<(), EngineError> {
    for (name, value) in env {
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            return Err(EngineError::BadInput(format!(
                "`env` cannot set {name:?}; give a name without `=`, and a value without a NUL character"
            )));
        }
    }
    Ok(())
}

/// What `allow` says of `root` and of the folders that hold it.
fn exceptions(root: &Path, host: &Host, allow: &BTreeMap<PathBuf, Exceptions>) -> Result<Exceptions, EngineError> {
    let bad = |path: &Path, why: &str| EngineError::BadInput(format!("`allow` names {}, {why}", path.display()));
    let full = |path: &PathBuf| match path.strip_prefix("~") {
        Ok(rest) => Ok(host.home().join(rest)),
        Err(_) if path.is_absolute() => Ok(path.clone()),
        Err(_) => Err(bad(path, "which is relative; start it with / or ~/")),
    };
    let root = root.canonicalize().unwrap_or_default();
    let mut all = Exceptions::default();
    for (project, own) in allow {
        if full(project)?.canonicalize().is_ok_and(|project| root.starts_with(project)) {
            all.ports.extend(&own.ports);
            all.variables.extend(own.variables.iter().cloned());
            for folder in &own.folders {
                all.folders.push(full(folder)?);
            }
        }
    }
    all.ports.sort_unstable();
    all.ports.dedup();
    match all.folders.iter().find(|folder| host.is_private(folder)) {
        Some(folder) => Err(bad(folder, "which holds your home folder or your keys; name a narrower folder")),
        None => Ok(all),
    }
}

fn own_dir(host: &Host, variable: &str, default: &str) -> PathBuf {
    host.xdg(variable, default).join("redgreen")
}

/// Where mirrors, layers, clones and pages are kept.
pub fn cache_dir(host: &Host) -> PathBuf {
    own_dir(host, "XDG_CACHE_HOME", ".cache")
}

pub fn state_dir(host: &Host) -> PathBuf {
    own_dir(host, "XDG_STATE_HOME", ".local/state")
}
