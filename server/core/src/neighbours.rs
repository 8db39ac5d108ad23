//! What a patch does on inputs near those of the tests.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::path::RelPath;
use crate::testing::TestId;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Neighbours {
    /// How many inputs ran on both the old and the new code.
    pub inputs: usize,
    /// On how many of them the two differ.
    pub differing: usize,
    /// The first few of those: new crashes, then inputs near passing tests.
    pub differences: Vec<Difference>,
    /// Only in a run that release 0.1.0 has stored: another change that passed, and differs on an input. A patch with
    /// a rival is no longer offered.
    pub rival: Option<Rival>,
    /// A test for the first new crash.
    pub crash_test: Option<CrashTest>,
}

/// One varied input on which two versions of the code differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    /// The test that was varied, and the place of the value.
    pub test: TestId,
    pub file: RelPath,
    pub line: u32,
    /// The call that takes the value, as it then reads.
    pub input: String,
    /// What the test got without the patch, and with it, each as a phrase.
    pub before: String,
    pub after: String,
    /// With the patch the code crashes or hangs, and without it it does not.
    pub crash: bool,
}

impl Difference {
    pub fn summary(&self) -> String {
        format!("with `{}` the test got {} and now gets {}", self.input, self.before, self.after)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rival {
    pub title: String,
    /// Its `before` is what that other change gives.
    pub difference: Difference,
}

/// A new test that is shown to fail with the patch, by the crash that it brings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CrashTest {
    pub file: RelPath,
    pub diff: String,
}
