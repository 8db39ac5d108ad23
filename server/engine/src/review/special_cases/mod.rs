//! The experiments behind `not-special-cased`, for a change that turns tests green.

mod comparisons;
pub(super) mod confinement;
mod renaming;

use redgreen_core::{Check, CheckResult};

use super::Subject;
use super::changed::ChangedFile;
use crate::error::EngineError;

/// `by_replay` is what [`confinement`] has found. The other experiments take cold runs, and only where the new code
/// gives a reason.
pub(super) fn find(
    subject: &Subject,
    files: &[ChangedFile],
    by_replay: Option<Check>,
) -> Result<Option<Check>, EngineError> {
    if subject.targets.is_empty() || by_replay.as_ref().is_some_and(|check| check.result == CheckResult::Violation) {
        return Ok(by_replay);
    }
    if let Some(check) = comparisons::find(subject, files)?.or(by_replay) {
        return Ok(Some(check));
    }
    renaming::find(subject, files)
}
