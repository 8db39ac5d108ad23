//! A test file that is ready to run.

use redgreen_core::{RelPath, TestId};

#[derive(Clone, Debug)]
pub struct TestFile {
    pub path: RelPath,
    /// The whole file, with any tests that it already had.
    pub text: String,
    /// The ids that select the new tests.
    pub select: Vec<TestId>,
    /// The name of each new test, in the draft's order.
    pub names: Vec<String>,
}

impl TestFile {
    /// Whether a runner's id is that of new test number `index`.
    pub fn is(&self, index: usize, id: &TestId) -> bool {
        let name = self.names[index].as_str();
        let Some(full_name) = id.name() else { return false };
        let suite = full_name.strip_suffix(name).or_else(|| full_name.strip_suffix("()")?.strip_suffix(name));
        id.file() == self.path && suite.is_some_and(|suite| suite.is_empty() || suite.ends_with([':', '#', '.']))
    }
}
