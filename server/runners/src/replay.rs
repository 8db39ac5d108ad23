//! Asks a worker to record the calls that tests make of one function, and to run versions of it on them.
//!
//! The values stay in the runtime. What comes back is their text, and a digest by which results are compared.

use redgreen_core::{RelPath, Splice, TestId};
use serde::{Deserialize, Serialize};

/// Replaces some lines of a file for one trial.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub file: RelPath,
    #[serde(flatten)]
    pub splice: Splice,
}

#[derive(Clone, Debug, Serialize)]
pub struct Replay {
    pub file: RelPath,
    /// Where the function's declaration starts.
    pub line: u32,
    pub name: String,
    /// Each is a list of changes. An empty one is the code as it is.
    pub versions: Vec<Vec<Change>>,
    /// Boundary values from the code, which the variations take up.
    pub numbers: Vec<f64>,
    pub strings: Vec<String>,
    /// The most inputs that are wanted.
    pub inputs: usize,
    /// No further input is started after this long.
    pub time_ms: u64,
    /// A call that takes longer hangs.
    pub call_ms: u64,
    /// Vary only what a caller could, try more variations of texts, and shrink the inputs on which the versions differ.
    pub as_caller: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Replayed {
    pub versions: Vec<VersionStatus>,
    pub inputs: Vec<ReplayedCall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VersionStatus {
    Ok,
    /// It does not compile.
    Invalid,
    /// The worker cannot put its changes into effect.
    Unsupported,
}

/// One input, with what each version makes of it.
#[derive(Clone, Debug, Deserialize)]
pub struct ReplayedCall {
    /// As a person would write it.
    pub call: String,
    /// `call` is valid source for this very call.
    pub is_source: bool,
    /// The tests that made the call, or the one that it varies.
    pub tests: Vec<TestId>,
    /// No test made it.
    pub varied: bool,
    /// The first version repeats its result.
    pub steady: bool,
    /// In the order of the versions. `None` for one that did not run.
    pub results: Vec<Option<CallResult>>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct CallResult {
    pub kind: CallEnd,
    /// The value, or the error's type.
    pub text: String,
    /// `text` is a literal that equals the value.
    pub is_source: bool,
    /// Equal for two results exactly if the value or error, and the state of the arguments afterwards, are equal.
    pub digest: String,
    /// Which arguments the call has altered, and to what.
    #[serde(default)]
    pub changed: Option<String>,
    /// The error is one that the project's code raises on purpose.
    #[serde(default)]
    pub raised: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallEnd {
    Value,
    Error,
    Hang,
}
