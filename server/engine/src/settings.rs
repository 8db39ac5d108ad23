//! Settings: flags or the editor's, then the project's `redgreen.toml`, then the user's `config.toml`.
//!
//! Invariant: a file inside the workspace cannot loosen the sandbox or give consent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use redgreen_core::{RelPath, SourceText, time_limit};
use redgreen_models::ModelSettings;
use redgreen_runners::{RunnerError, RunnerSettings, Service, Suite};
use redgreen_sandbox::{Exceptions, Host, Isolation, Layout, Limits, Mirror, Sandbox, read_plain};
use serde::{Deserialize, Deserializer};

use crate::error::EngineError;

/// When the language server runs tests unasked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunMode {
    #[default]
    Auto,
    Save,
    Manual,
}

/// One source of settings. Times are in seconds.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Overrides {
    pub budget: Option<f64>,
    #[serde(alias = "proofBudget")]
    pub proof_budget: Option<f64>,
    #[serde(alias = "testTimeout")]
    pub test_timeout: Option<f64>,
    pub run: Option<RunMode>,
    #[serde(deserialize_with = "words")]
    pub command: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
    pub folders: Option<Vec<RelPath>>,
    pub services: Option<Vec<Service>>,
    /// By the folder of the project that they are for. Only the user's own file is asked for these.
    pub allow: BTreeMap<PathBuf, Exceptions>,
    #[serde(deserialize_with = "isolation")]
    pub isolation: Option<Isolation>,
    #[serde(alias = "allowNetwork")]
    pub allow_network: Option<bool>,
    pub github_api_url: Option<String>,
    pub workers: Option<usize>,
    #[serde(alias = "memoryMb")]
    pub memory_mb: Option<u64>,
    #[serde(alias = "workerIdle")]
    pub worker_idle: Option<f64>,
    #[serde(alias = "lowPriority")]
    pub low_priority: Option<bool>,
    #[serde(flatten)]
    pub models: ModelSettings,
}

const MAX_BYTES: usize = 1 << 20;
const PROJECT_KEYS: [&str; 8] =
    ["budget", "proof_budget", "test_timeout", "run", "command", "env", "folders", "services"];
const USER_KEYS: [&str; 8] =
    ["isolation", "allow_network", "github_api_url", "workers", "memory_mb", "allow", "worker_idle", "low_priority"];

fn isolation<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Isolation>, D::Error> {
    Option::<String>::deserialize(from)?.map(|name| name.parse().map_err(serde::de::Error::custom)).transpose()
}

fn words<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<String>>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a command, as text or as a list of words")]
    enum Command {
        Text(String),
        Words(Vec<String>),
    }
    let split = |command| match command {
        Command::Text(text) => shlex::split(&text),
        Command::Words(words) => Some(words),
    };
    let checked = |command| {
        split(command)
            .filter(|words| !words.is_empty())
            .ok_or_else(|| serde::de::Error::custom("the command is empty or has an open quote"))
    };
    Option::<Command>::deserialize(from)?.map(checked).transpose()
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub budget: Duration,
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
    /// Whether unasked work yields to everything else.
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
        self.models.choice()?.name()
    }

    pub(crate) fn suite(&self, sandbox: Arc<Sandbox>, mirror: Arc<Mirror>, host: &Host) -> Result<Suite, RunnerError> {
        Suite::discover(sandbox, mirror, host, self.runner.clone(), self.limits, self.test_timeout)
    }

    pub(crate) fn load(root: &Path, host: &Host, given: &Overrides) -> Result<Settings, EngineError> {
        let project = read(&root.join("redgreen.toml"), false)?;
        let own = own_dir(host, "XDG_CONFIG_HOME", ".config").join("config.toml");
        // A project can point XDG_CONFIG_HOME at itself, as with direnv. A home folder is no project.
        let holds = |path: &Path| {
            root.canonicalize().is_ok_and(|root| path.canonicalize().is_ok_and(|path| path.starts_with(root)))
        };
        let user = read(&own, !holds(&own) || holds(&host.home()))?;
        let sources = [given, &project, &user];
        fn first<T>(sources: [&Overrides; 3], get: impl Fn(&Overrides) -> Option<T>) -> Option<T> {
            sources.into_iter().find_map(get)
        }
        let seconds = |name, value: Option<f64>, default| {
            time_limit(name, value.unwrap_or(default)).map_err(EngineError::BadInput)
        };
        let cores = || std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
        let limits = Limits::default();
        let memory_bytes =
            first(sources, |from| from.memory_mb).map_or(limits.memory_bytes, |size| size.saturating_mul(1 << 20));
        let env: BTreeMap<String, String> = sources.iter().rev().flat_map(|from| from.env.clone()).collect();
        check_variables(&env)?;
        let layout = host.var("REDGREEN_LAYOUT").map(str::parse).transpose();
        let exceptions = exceptions(root, host, &user.allow)?;
        // Runs side by side would meet in a server of the host's.
        let most_workers = if exceptions.ports.is_empty() { 64 } else { 1 };
        Ok(Settings {
            budget: seconds("budget", first(sources, |from| from.budget), 60.0)?,
            proof_budget: seconds("proof_budget", first(sources, |from| from.proof_budget), 300.0)?,
            test_timeout: seconds("test_timeout", first(sources, |from| from.test_timeout), 30.0)?,
            // A project may ask for fewer unasked runs than the user allows, never for more.
            run: given.run.unwrap_or_else(|| {
                [project.run, user.run].into_iter().flatten().max_by_key(|&mode| mode as u8).unwrap_or_default()
            }),
            isolation: first(sources, |from| from.isolation).unwrap_or_default(),
            allow_network: first(sources, |from| from.allow_network).unwrap_or(false),
            github_api_url: first(sources, |from| from.github_api_url.clone()),
            workers: first(sources, |from| from.workers).unwrap_or_else(cores).clamp(1, most_workers),
            exceptions,
            worker_idle: seconds("worker_idle", first(sources, |from| from.worker_idle), 300.0)?,
            low_priority: first(sources, |from| from.low_priority).unwrap_or(true),
            layout: layout.map_err(|error| EngineError::BadInput(format!("REDGREEN_LAYOUT: {error}")))?,
            limits: Limits { memory_bytes, ..limits },
            models: given.models.over(&user.models),
            runner: RunnerSettings {
                command: first(sources, |from| from.command.clone()),
                env,
                folders: first(sources, |from| from.folders.clone()).unwrap_or_default(),
                services: first(sources, |from| from.services.clone()).unwrap_or_default(),
            },
        })
    }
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
    let (root, mut all) = (root.canonicalize().unwrap_or_default(), Exceptions::default());
    for (project, own) in allow {
        if full(project)?.canonicalize().is_ok_and(|project| root.starts_with(project)) {
            all.ports.extend(&own.ports);
            all.variables.extend(own.variables.iter().cloned());
            all.folders.extend(own.folders.iter().map(full).collect::<Result<Vec<_>, _>>()?);
        }
    }
    all.ports.sort_unstable();
    all.ports.dedup();
    match all.folders.iter().find(|folder| host.is_private(folder)) {
        Some(folder) => Err(bad(folder, "which holds your home folder or your keys; name a narrower folder")),
        None => Ok(all),
    }
}

fn read(path: &Path, trusted: bool) -> Result<Overrides, EngineError> {
    let bad = |why: String| EngineError::BadInput(format!("{}: {why}", path.display()));
    if matches!(path.try_exists(), Ok(false)) {
        return Ok(Overrides::default());
    }
    let unfit = || bad(format!("settings must be a plain, readable file of up to {} MB; replace it", MAX_BYTES >> 20));
    let text = SourceText::decode(&read_plain(path, MAX_BYTES).ok_or_else(unfit)?);
    let invalid = |error: toml::de::Error| {
        let line = error.span().map_or(1, |span| text.line_of(span.start));
        bad(format!("{}; correct line {line}", error.message()))
    };
    for key in toml::from_str::<toml::Table>(text.as_str()).map_err(invalid)?.keys().map(String::as_str) {
        let is_the_users = USER_KEYS.contains(&key) || ModelSettings::KEYS.contains(&key);
        if is_the_users && !trusted {
            return Err(bad(format!("a project cannot set `{key}`; use a flag or your own redgreen/config.toml")));
        }
        if !is_the_users && !PROJECT_KEYS.contains(&key) {
            return Err(bad(format!("`{key}` is no setting; use one of {}", PROJECT_KEYS.join(", "))));
        }
    }
    // Read as a flattened part of the whole, its errors would have no line.
    toml::from_str::<ModelSettings>(text.as_str()).map_err(invalid)?;
    toml::from_str(text.as_str()).map_err(invalid)
}

fn own_dir(host: &Host, variable: &str, default: &str) -> PathBuf {
    host.xdg(variable, default).join("redgreen")
}

/// Where mirrors, layers, clones and pages are kept.
pub fn cache_dir(host: &Host) -> PathBuf {
    own_dir(host, "XDG_CACHE_HOME", ".cache")
}

pub(crate) fn state_dir(host: &Host) -> PathBuf {
    own_dir(host, "XDG_STATE_HOME", ".local/state")
}
