//! The tests that a model adds to its own fix.
//!
//! Invariant: they say what the model meant, and never make a patch a fix. That takes a test which was there before.

use redgreen_core::words::{brief, one_line};
use redgreen_core::{Patch, RelPath, TestId};

use super::FixCoordinator;
use crate::error::EngineError;
use crate::observe::failure;

const MESSAGE_LENGTH: usize = 400;

#[derive(Default)]
pub(super) struct OwnTests {
    /// The changes to test files alone.
    pub patch: Patch,
    /// The new tests that fail without the fix, and pass with it.
    pub pinning: Vec<TestId>,
    /// With those that pass either way.
    pub all: Vec<TestId>,
}

impl FixCoordinator<'_> {
    /// A patch without its changes to files that hold nothing but tests.
    pub fn code_of(&self, patch: &Patch) -> Patch {
        let sites = || self.groups.iter().flat_map(|group| &group.sites);
        let is_suspect = |file: &RelPath| sites().any(|site| site.ran && site.file() == file);
        patch.only(|file, _| !self.project.suite.is_test_file(file) || is_suspect(file))
    }

    /// Runs the test files that a patch changes, with its code and with that of the `earlier` patch which it holds. The
    /// inner error says which new test fails.
    pub(super) fn own_tests(&self, earlier: &Patch, patch: &Patch) -> Result<Result<OwnTests, String>, EngineError> {
        let code = self.code_of(patch);
        let of_tests = patch.only(|file, _| code.get(file).is_none());
        let files: Vec<TestId> = of_tests.paths().map(|file| TestId::new(file.as_str())).collect();
        if files.is_empty() {
            return Ok(Ok(OwnTests::default()));
        }
        let project = self.project;
        let without_fix = self.code_of(earlier).then(&of_tests);
        let requests = [patch, &without_fix].map(|patch| project.request(&project.tree.with(patch), &files));
        let runs = project.run_all(&requests)?;
        let (after, before) = (&runs[0], &runs[1]);
        if let Some(test) = after.failures().find(|test| self.baseline.cause(&test.id).is_none()) {
            let message = brief(&one_line(&project.mask.apply(&failure(test).message)), MESSAGE_LENGTH);
            return Ok(Err(format!("`{}` fails with it and its new tests ({message})", test.id.short())));
        }
        let new = after.passes().map(|test| test.id.clone()).filter(|id| !self.baseline.results.contains_key(id));
        let all: Vec<TestId> = new.collect();
        let pinning = all.iter().filter(|id| before.cause(id).is_some()).cloned().collect();
        Ok(Ok(OwnTests { patch: of_tests, pinning, all }))
    }
}
