//! What the user has decided about a workspace.

use std::collections::BTreeSet;

use redgreen_core::TestId;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    pub muted: BTreeSet<TestId>,
    /// The id of each patch that is not to be offered again.
    pub dismissed: BTreeSet<String>,
    pub paused: bool,
}

/// One change to the [`Choices`].
pub(crate) enum Choice {
    Mute(Vec<TestId>),
    Unmute(Vec<TestId>),
    Dismiss(String),
    RestoreDismissed,
    Pause,
    Resume,
}

impl Choices {
    pub(crate) fn apply(&mut self, choice: &Choice) {
        match choice {
            Choice::Mute(tests) => self.muted.extend(tests.iter().cloned()),
            Choice::Unmute(tests) => self.muted.retain(|id| !tests.contains(id)),
            Choice::Dismiss(patch_id) => {
                self.dismissed.insert(patch_id.clone());
            }
            Choice::RestoreDismissed => self.dismissed.clear(),
            Choice::Pause => self.paused = true,
            Choice::Resume => self.paused = false,
        }
    }
}
