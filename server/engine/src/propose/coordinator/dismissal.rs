//! What follows when the user has dismissed a fix: its tests get no other.
//!
//! Patches are handed in best first, so whatever came next would be the same in other words, or worse.

use redgreen_core::words::list;
use redgreen_core::{Patch, TestId};

use super::FixCoordinator;
use crate::error::EngineError;
use crate::observe::open_failures;
use crate::store::patch_id;

#[derive(Clone)]
pub(crate) struct Dismissal {
    title: String,
    pub tests: Vec<TestId>,
}

impl Dismissal {
    /// Says what is withheld, and how to get it back.
    pub fn summary(&self) -> String {
        let tests = list(self.tests.iter().map(|test| format!("`{}`", test.short())));
        format!(
            "You have dismissed the fix for {tests}, \u{201c}{}\u{201d}, so no other is offered in its place; \
             run \u{201c}Restore Dismissed Fixes\u{201d} (`redgreen.restoreDismissed`) to get it back.",
            self.title
        )
    }
}

impl FixCoordinator<'_> {
    pub fn is_dismissed(&self, patch: &Patch) -> bool {
        let dismissed = &self.project.job.dismissed;
        !dismissed.is_empty() && dismissed.contains(&patch_id(patch))
    }

    /// Whether the fix for this test has been dismissed.
    pub fn is_given_up(&self, test: &TestId) -> bool {
        self.state.lock().dismissals.iter().any(|dismissal| dismissal.tests.contains(test))
    }

    /// Gives up the tests that a dismissed patch turns green, if there are any. `whole` is that patch on top of the
    /// proven one. The caller holds the turn to prove.
    pub(super) fn give_up(&self, title: &str, whole: &Patch) -> Result<bool, EngineError> {
        let mut tests = self.still_red();
        let takes_the_proven_along = self.is_dismissed(whole);
        if takes_the_proven_along {
            tests = open_failures(self.project, self.baseline).into_iter().map(|test| test.id.clone()).collect();
        }
        let run = self.trial(whole, &tests)?;
        tests.retain(|test| run.is_green(test));
        if tests.is_empty() {
            return Ok(false);
        }
        {
            let mut state = self.state.lock();
            if takes_the_proven_along {
                state.proven = None;
                state.parts.clear();
            }
            state.dismissals.push(Dismissal { title: title.to_owned(), tests });
            state.revision += 1;
        }
        self.close_if_all_green();
        Ok(true)
    }
}
