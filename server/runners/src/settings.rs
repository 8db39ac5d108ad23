//! The settings that concern runners.

use std::collections::BTreeMap;

use redgreen_core::RelPath;
use serde::Deserialize;

#[derive(Clone, Debug, Default)]
pub struct RunnerSettings {
    /// The test command of the project at the root, in place of the one detected.
    pub command: Option<Vec<String>>,
    /// Variables for every run.
    pub env: BTreeMap<String, String>,
    /// If not empty, only projects in these folders count.
    pub folders: Vec<RelPath>,
    pub services: Vec<Service>,
}

/// A server that the tests need. Each command is a line for `sh`, run in the project's folder.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Service {
    pub name: String,
    pub start: String,
    /// Succeeds once the service can be used.
    pub ready: String,
    /// Takes back what a trial has left in it.
    #[serde(default)]
    pub reset: String,
    /// The seconds that it may take to get ready.
    #[serde(default = "default_timeout")]
    pub timeout: u32,
}

fn default_timeout() -> u32 {
    60
}
