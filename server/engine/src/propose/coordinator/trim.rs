//! Cuts a patch that is handed in down to what the tests need.

use redgreen_core::words::count;
use redgreen_core::{Check, CheckName, Patch, TestId};

use super::FixCoordinator;
use crate::error::EngineError;
use crate::project::delta_debug::{Piece, assemble, hunks, merged, reduce};
use crate::propose::revert::cut;

/// Cutting one patch down stops after this many runs. A revert gets more, as it is of no use until it is cut.
const MAX_RUNS: usize = 16;
const MAX_RUNS_FOR_A_REVERT: usize = 48;

impl FixCoordinator<'_> {
    /// Whether `tests` pass with `patch` on top of the proven one, `earlier`.
    pub(super) fn passes(&self, earlier: &Patch, patch: &Patch, tests: &[TestId]) -> Result<bool, EngineError> {
        let Some(whole) = merged(earlier, patch) else { return Ok(false) };
        let run = self.trial(&whole, tests)?;
        Ok(tests.iter().all(|id| run.is_green(id)))
    }

    /// Keeps the hunks that are needed, and any new tests.
    pub(super) fn trim(&self, earlier: &Patch, patch: &Patch, tests: &[TestId]) -> Result<(Patch, Check), EngineError> {
        let is_new_test = |piece: &Piece| self.project.suite.is_test_file(&piece.file);
        let (kept, code): (Vec<_>, Vec<_>) = hunks(patch).into_iter().partition(is_new_test);
        let part = |pieces: &[Piece]| assemble(patch, &[&kept, pieces].concat());
        let mut runs = 0;
        let needed = reduce(code, |pieces| {
            runs += 1;
            if runs > MAX_RUNS {
                return Ok(None);
            }
            self.passes(earlier, &part(pieces), tests).map(Some)
        })?;
        let check = match (needed.is_minimal, needed.pieces.len()) {
            (true, 0 | 1) => CheckName::Minimal.satisfied("one change"),
            (true, hunks) => CheckName::Minimal.satisfied(format!("each of {} is needed", count(hunks, "hunk"))),
            (false, _) => CheckName::Minimal.abstain("it has too many hunks to try without each"),
        };
        Ok((part(&needed.pieces), check))
    }

    /// Cuts a revert along the syntax tree. `None` if that takes too many runs.
    pub(super) fn trim_revert(
        &self,
        earlier: &Patch,
        patch: &Patch,
        tests: &[TestId],
    ) -> Result<Option<Patch>, EngineError> {
        let new_tests = patch.only(|file, _| self.project.suite.is_test_file(file));
        let code = patch.only(|file, _| new_tests.get(file).is_none());
        let mut runs = 0;
        let works = |part: &Patch| {
            runs += 1;
            if runs > MAX_RUNS_FOR_A_REVERT {
                return Ok(None);
            }
            self.passes(earlier, &new_tests.then(part), tests).map(Some)
        };
        let found = cut(&code, &|_, _| 0.0, works)?;
        if !found.is_minimal {
            return Ok(None);
        }
        Ok(Some(new_tests.then(&found.patch)))
    }
}
