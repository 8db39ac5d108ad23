//! What goes into the proof: a patch, and what it is said to do.

use redgreen_core::{Check, Patch, PatchKind, TestId};
use redgreen_runners::Run;

use crate::project::tree::Tree;
use crate::trial::WorkerPool;

pub(crate) struct ProofRequest<'a> {
    /// The tree without the patch.
    pub base: &'a Tree,
    /// The whole suite on `base`, with coverage.
    pub baseline: &'a Run,
    /// A worker of `base` that waits here spares the proof starting one.
    pub workers: &'a WorkerPool,
    pub patch: Patch,
    pub kind: PatchKind,
    pub title: String,
    pub claim: Claim,
    pub test_edits: TestEditRule,
}

/// How the proof takes what a patch does to the tests that exist.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TestEditRule {
    /// A fix has no business with them, so the loss of a test or a changed setting rejects it.
    Forbidden,
    /// They are listed. If the patch needs them, or they loosen a test, the proof abstains.
    Listed,
    /// They are listed, and the patch is judged by the edited tests.
    Accepted,
}

/// What a patch is said to do.
pub(crate) enum Claim {
    /// Someone's change breaks nothing. Every test that it turns green is a target, and there may be none.
    AnyChange,
    /// Someone's patch turns at least one test green. Every test that it turns green is a target.
    FixesAny,
    /// Someone's patch turns these tests green, and no other is a target. A name may be that of a file or a folder.
    FixesNamed(Vec<TestId>),
    /// A proposer's patch has turned `tests` green in its trials. Any other test that it turns green is a target too.
    OwnFix {
        tests: Vec<TestId>,
        /// Those that are expected to turn green with them.
        also_mended: Vec<TestId>,
        /// How far the patch has been cut down. It joins the proof's checks.
        minimal: Check,
    },
}

impl Claim {
    /// The tests that must turn green.
    pub(super) fn required(&self) -> &[TestId] {
        match self {
            Claim::AnyChange | Claim::FixesAny => &[],
            Claim::FixesNamed(tests) | Claim::OwnFix { tests, .. } => tests,
        }
    }

    pub(super) fn needs_target(&self) -> bool {
        !matches!(self, Claim::AnyChange)
    }

    pub(super) fn requires(&self, id: &TestId) -> bool {
        self.required().iter().any(|name| name.overlaps(id))
    }

    /// Whether this test may be a target.
    pub(super) fn admits(&self, id: &TestId) -> bool {
        match self {
            Claim::AnyChange | Claim::FixesAny | Claim::OwnFix { .. } => true,
            Claim::FixesNamed(_) => self.requires(id),
        }
    }
}
