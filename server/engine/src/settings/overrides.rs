//! One source of settings, and the reading of a settings file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use redgreen_core::{RelPath, SourceText};
use redgreen_models::ModelSettings;
use redgreen_runners::Service;
use redgreen_sandbox::{Exceptions, Isolation, read_plain};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::error::EngineError;

const MAX_BYTES: usize = 1 << 20;
const PROJECT_KEYS: [&str; 8] =
    ["budget", "proof_budget", "test_timeout", "run", "command", "env", "folders", "services"];
const USER_KEYS: [&str; 8] =
    ["isolation", "allow_network", "github_api_url", "workers", "memory_mb", "allow", "worker_idle", "low_priority"];

/// When the language server runs tests by itself. The modes are in the order of how much they run, most first.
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

fn isolation<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Isolation>, D::Error> {
    let Some(name) = Option::<String>::deserialize(from)? else { return Ok(None) };
    name.parse().map(Some).map_err(D::Error::custom)
}

fn words<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<String>>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a command, as text or as a list of words")]
    enum Command {
        Text(String),
        Words(Vec<String>),
    }
    let words = match Option::<Command>::deserialize(from)? {
        None => return Ok(None),
        Some(Command::Text(text)) => shlex::split(&text).unwrap_or_default(),
        Some(Command::Words(words)) => words,
    };
    if words.is_empty() {
        return Err(D::Error::custom("the command is empty or has an open quote"));
    }
    Ok(Some(words))
}

/// Who can have written a settings file, which decides the keys that it may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    Project,
    User,
}

/// A file that does not exist sets nothing.
pub(super) fn read(path: &Path, author: Author) -> Result<Overrides, EngineError> {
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
        let is_user_key = USER_KEYS.contains(&key) || ModelSettings::KEYS.contains(&key);
        if is_user_key && author == Author::Project {
            return Err(bad(format!("a project cannot set `{key}`; use a flag or your own redgreen/config.toml")));
        }
        if !is_user_key && !PROJECT_KEYS.contains(&key) {
            return Err(bad(format!("`{key}` is no setting; use one of {}", PROJECT_KEYS.join(", "))));
        }
    }
    // Read as a flattened part of the whole, its errors would have no line.
    toml::from_str::<ModelSettings>(text.as_str()).map_err(invalid)?;
    toml::from_str(text.as_str()).map_err(invalid)
}
