//! What a test run shows.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::path::{Location, RelPath};
use crate::text::digest;

/// Names one test: its file below the workspace root, `::`, and a name that only its runner interprets.
///
/// Without a name it stands for a file or a build as a whole, which can fail where no test does.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct TestId(Arc<str>);

impl TestId {
    pub fn new(id: &str) -> TestId {
        TestId(id.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn file(&self) -> RelPath {
        RelPath::new(self.0.split_once("::").map_or(&self.0, |(file, _)| file)).unwrap_or_default()
    }

    /// The part after the file; `None` for a file or a build as a whole.
    pub fn name(&self) -> Option<&str> {
        self.0.split_once("::").map(|(_, name)| name)
    }

    /// The name, or the file if there is none.
    pub fn short(&self) -> &str {
        self.name().unwrap_or(&self.0)
    }

    /// The id without its parameters, which the cases of one test share.
    pub fn family(&self) -> &str {
        let Some(name) = self.name() else { return &self.0 };
        let name_start = self.0.len() - name.len();
        match name.find('[') {
            Some(bracket) => &self.0[..name_start + bracket],
            None => &self.0,
        }
    }

    /// Whether this is `other`, or the folder, file, class, suite or parameterised test that holds it.
    pub fn includes(&self, other: &TestId) -> bool {
        let Some(rest) = other.0.strip_prefix(&*self.0) else { return self.as_str() == "." };
        let separators: &[&str] = if self.name().is_some() { &["::", "[", " > "] } else { &["::", "/"] };
        rest.is_empty() || separators.iter().any(|separator| rest.starts_with(separator))
    }

    /// Whether either [includes](TestId::includes) the other.
    pub fn overlaps(&self, other: &TestId) -> bool {
        self.includes(other) || other.includes(self)
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Ordered from best to worst, so the outcome of several reports is their maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Skipped,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestCounts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

/// A stack frame in one of the workspace's own files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Frame {
    pub file: RelPath,
    pub line: u32,
    #[serde(default)]
    pub function: String,
}

impl Frame {
    pub fn location(&self) -> Location {
        Location { file: self.file.clone(), line: self.line }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestError {
    /// The error's type, such as `AssertionError`.
    pub kind: String,
    pub message: String,
    /// Outermost first.
    pub frames: Vec<Frame>,
    pub expected: Option<String>,
    pub actual: Option<String>,
}

impl TestError {
    /// The kind of a test that was stopped at its time limit.
    pub const TIMEOUT: &str = "Timeout";
    /// The kind of a test that took its process down.
    pub const CRASH: &str = "Crash";
    /// The kind of a project that does not compile.
    pub const BUILD: &str = "BuildError";

    pub fn new(kind: &str, message: impl Into<String>) -> TestError {
        TestError { kind: kind.to_owned(), message: message.into(), ..TestError::default() }
    }

    /// Whether a test has found a wrong result, rather than the code failing to give one.
    pub fn is_assertion(&self) -> bool {
        self.kind.contains("Assertion") || self.kind == "Failed" || self.actual.is_some()
    }

    /// The lines of its frames in one file, outermost first. The greater of two such lists has got further in a test.
    pub fn lines_in(&self, file: &RelPath) -> Vec<u32> {
        self.frames.iter().filter(|frame| frame.file == *file).map(|frame| frame.line).collect()
    }
}

/// The lines that ran, by file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage(BTreeMap<RelPath, Vec<u32>>);

impl Coverage {
    pub fn add(&mut self, file: RelPath, lines: impl IntoIterator<Item = u32>) {
        let known = self.0.entry(file).or_default();
        let all: BTreeSet<u32> = known.iter().copied().chain(lines).collect();
        *known = all.into_iter().collect();
    }

    pub fn merge(&mut self, other: Coverage) {
        for (file, lines) in other.0 {
            self.add(file, lines);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// In ascending order.
    pub fn lines(&self, file: &RelPath) -> &[u32] {
        self.0.get(file).map_or(&[], Vec::as_slice)
    }

    /// Whether any line from `first` to `last` ran.
    pub fn touches(&self, file: &RelPath, first: u32, last: u32) -> bool {
        let lines = self.lines(file);
        lines.get(lines.partition_point(|&line| line < first)).is_some_and(|&line| line <= last)
    }

    pub fn files(&self) -> impl Iterator<Item = (&RelPath, &[u32])> {
        self.0.iter().map(|(file, lines)| (file, lines.as_slice()))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    pub id: TestId,
    pub status: Status,
    /// Where the test is defined, if its runner knows.
    #[serde(default)]
    pub line: Option<u32>,
    #[serde(default)]
    pub seconds: f64,
    #[serde(default)]
    pub error: Option<TestError>,
    /// Why the test was skipped, in its runner's words.
    #[serde(default)]
    pub skip_reason: Option<String>,
    /// The test passed only when its runner tried it again.
    #[serde(default)]
    pub retried: bool,
    #[serde(default)]
    pub coverage: Coverage,
}

impl TestResult {
    pub fn failed(id: TestId, error: TestError) -> TestResult {
        TestResult {
            id,
            status: Status::Failed,
            line: None,
            seconds: 0.0,
            error: Some(error),
            skip_reason: None,
            retried: false,
            coverage: Coverage::default(),
        }
    }

    /// The kind of the error, or nothing.
    pub fn kind(&self) -> &str {
        self.error.as_ref().map_or("", |error| &error.kind)
    }

    pub fn frames(&self) -> &[Frame] {
        self.error.as_ref().map_or(&[], |error| &error.frames)
    }

    /// Identifies a failure across runs and edits: the test, the kind of error and the innermost project function.
    pub fn fingerprint(&self) -> String {
        // A time limit or a stack overflow strikes at an arbitrary point of the loop.
        let strikes_anywhere = [TestError::TIMEOUT, "RecursionError", "StackOverflowError"].contains(&self.kind());
        let function = match self.frames().last() {
            Some(frame) if !strikes_anywhere => format!("{}:{}", frame.file, frame.function),
            _ => String::new(),
        };
        digest(format!("{}\0{}\0{function}", self.id, self.kind()))
    }

    /// Whether two runs of the same code have failed in the same way. Jest names a frame by the word at its column,
    /// which recording lines shifts, so the same line will do for the same function.
    pub fn fails_like(&self, other: &TestResult) -> bool {
        let place = |result: &TestResult| result.frames().last().map(|frame| (frame.file.clone(), frame.line));
        let is_same_place = self.id == other.id && self.kind() == other.kind() && place(self) == place(other);
        is_same_place || self.fingerprint() == other.fingerprint()
    }
}

/// What an expression held in a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Value {
    /// The expression: a variable, or a path such as `self.items`.
    pub name: String,
    /// As the language prints it, bounded in length.
    pub text: String,
    /// The runtime's name for its type.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The names of its data attributes.
    pub fields: Vec<String>,
    /// The names of its methods.
    pub methods: Vec<String>,
}

/// The values in scope as a line was about to run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Visit {
    pub file: RelPath,
    pub line: u32,
    pub values: Vec<Value>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_includes_what_it_holds() {
        for (outer, inner, want) in [
            ("t/a.py", "t/a.py::test_x", true),
            ("t", "t/a.py::test_x", true),
            (".", "t/a.py::test_x", true),
            ("t/a.py::test_x", "t/a.py::test_x[1]", true),
            ("a.js::cart", "a.js::cart > adds", true),
            ("a.js::cart", "a.js::cart/total", false),
            ("t/a.py::test_x", "t/a.py::test_xy", false),
            ("t/a.py::test_x", "t/a.py", false),
        ] {
            assert_eq!(TestId::new(outer).includes(&TestId::new(inner)), want, "{outer} {inner}");
        }
    }

    #[test]
    fn a_fingerprint_ignores_messages_and_lines() {
        let failure = |kind: &str, message: &str, line: u32, function: &str| {
            let frames = vec![Frame { file: RelPath::new("m.py").unwrap(), line, function: function.to_owned() }];
            TestResult::failed(TestId::new("t.py::a"), TestError { frames, ..TestError::new(kind, message) })
                .fingerprint()
        };
        assert_eq!(failure("KeyError", "x", 1, "f"), failure("KeyError", "y", 9, "f"));
        assert_ne!(failure("KeyError", "x", 1, "f"), failure("TypeError", "x", 1, "f"));
        assert_ne!(failure("KeyError", "x", 1, "f"), failure("KeyError", "x", 1, "g"));
        assert_eq!(failure("Timeout", "x", 1, "f"), failure("Timeout", "x", 1, "g"));
    }
}
