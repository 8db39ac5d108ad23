//! A patch that a front end has been asked to make, and that the texts do not show yet.

use std::time::{Duration, Instant};

use redgreen_core::{Patch, TestId};

use crate::documents::Documents;
use crate::patches;

/// How long the rest of an edit may take, once a part of it shows.
const WAIT_FOR_REST: Duration = Duration::from_millis(500);

pub struct PendingEdit {
    pub patch: Patch,
    pub purpose: Purpose,
}

pub enum Purpose {
    /// A fix, or a new expectation.
    Change,
    /// The tests are run once they are there.
    AddTests(Vec<TestId>),
    /// Takes back this entry of the journal. Any other patch gets an entry of its own.
    Undo(i64),
}

/// A patch that the editor has made only in part, unless the rest is still on its way.
pub struct PartialEdit {
    patch: Patch,
    /// The editor has said that it refused some of it.
    is_refused: bool,
    due: Instant,
}

impl PartialEdit {
    pub fn unfinished(patch: Patch) -> PartialEdit {
        PartialEdit { patch, is_refused: false, due: Instant::now() + WAIT_FOR_REST }
    }

    pub fn refused(patch: Patch) -> PartialEdit {
        PartialEdit { is_refused: true, ..PartialEdit::unfinished(patch) }
    }

    /// When the rest is no longer waited for.
    pub fn due(&self) -> Instant {
        self.due
    }

    /// The part that is applied, if the rest will not be. A file that is just as it was may have been edited in a
    /// buffer that the server is not told of, so it is no sign of a refusal.
    pub fn applied_part(&self, documents: &Documents) -> Option<Patch> {
        let mut applied: Option<Patch> = None;
        let mut has_failed = false;
        for (file, change) in self.patch.files() {
            let part = Patch::from_iter([(file.clone(), change.clone())]);
            if patches::is_applied(&part, documents) {
                applied = Some(applied.unwrap_or_default().then(&part));
            } else if self.is_refused || !patches::fits(&part, documents) {
                has_failed = true;
            }
        }
        if has_failed { applied } else { None }
    }
}
