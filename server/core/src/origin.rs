//! What a reader needs who was not there: where a result came from, the code that it is about, and where it went.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::path::RelPath;

/// What it takes to repeat a job. A front end states what it was asked, and the engine adds the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Origin {
    /// The folder's name, or the URL that was cloned.
    pub project: String,
    /// Its place in its repository, if that is below the root and the result holds a diff.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub folder: Option<RelPath>,
    /// Where HEAD was. The files may have differed from it.
    pub commit: Option<String>,
    /// The URL that the bug report was read from.
    pub issue: Option<String>,
    /// The command line; `None` for an editor's or a program's job.
    pub command: Option<String>,
    /// Seconds since 1970, in UTC.
    pub started: u64,
    pub platform: String,
    /// Of redgreen, and of the runtimes and runners as they reported themselves.
    pub versions: BTreeMap<String, String>,
    /// For the first few failures, the command that runs just that test, from the project's folder.
    pub rerun: Vec<String>,
}

/// Consecutive lines of a file, as they were tested.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub file: RelPath,
    /// The number of the first line.
    pub line: u32,
    pub lines: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequest {
    pub url: String,
    pub number: u64,
    pub branch: String,
    /// False if an earlier run had opened it.
    pub created: bool,
}
