//! The proof: cold runs before and after a patch, and the checks that they decide.
//!
//! Invariant: [`prove`] is the only source of a [`VerifiedPatch`], and it makes one only if every deciding check is
//! satisfied. The tests that existed are judged with the patch's code alone, without anything that it does to tests.

mod chance;
mod claim;
mod hash_order;
mod impact;
mod integrity;
mod lost_tests;
mod proof;
mod regression;
mod renumbered;
mod repeats;
mod scope;
mod since;
mod skips;
mod split;
mod suite_runs;
mod target_checks;
mod targets;
mod test_edits;

use std::collections::BTreeSet;
use std::sync::Arc;

use redgreen_core::words::count;
use redgreen_core::{Check, Impact, Neighbours, Patch, PatchKind, Scope, ScopeKind, TestId};

pub(crate) use self::claim::{Claim, ProofRequest, TestEditRule};
pub(crate) use self::proof::{Proof, prove};
pub(crate) use self::since::changes_since;
pub(crate) use self::test_edits::in_patch as test_edits_in;

/// A patch that has passed the proof. The fields are private and there is no `Deserialize`.
#[derive(Clone, Debug)]
pub struct VerifiedPatch {
    patch: Patch,
    kind: PatchKind,
    title: String,
    targets: Vec<TestId>,
    still_failing: Arc<BTreeSet<TestId>>,
    checks: Vec<Check>,
    scope: Scope,
    impact: Box<Impact>,
    neighbours: Option<Box<Neighbours>>,
    /// How many tests are skipped with it and without it.
    skipped: usize,
    warnings: Box<[String]>,
}

impl VerifiedPatch {
    pub fn patch(&self) -> &Patch {
        &self.patch
    }

    pub fn kind(&self) -> PatchKind {
        self.kind
    }

    /// What it does, in a few words.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The tests that it turns green.
    pub fn targets(&self) -> &[TestId] {
        &self.targets
    }

    /// Whether the proof has seen this test fail with it.
    pub(crate) fn leaves_failing(&self, test: &TestId) -> bool {
        self.still_failing.contains(test)
    }

    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// How far it reaches, and its risk.
    pub fn impact(&self) -> &Impact {
        &self.impact
    }

    /// What it does on inputs near those of the tests.
    pub fn neighbours(&self) -> Option<&Neighbours> {
        self.neighbours.as_deref()
    }

    /// What its reader should know of the proof.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn with_neighbours(mut self, check: Check, found: Neighbours) -> VerifiedPatch {
        self.checks.push(check);
        VerifiedPatch { neighbours: Some(found.into()), ..self }
    }

    pub(crate) fn with_impact(self, impact: Impact) -> VerifiedPatch {
        VerifiedPatch { impact: impact.into(), ..self }
    }

    /// Together with the new tests that its base already had, which makes it a patch of the tree without them.
    pub(crate) fn after(self, tests: &Patch) -> VerifiedPatch {
        VerifiedPatch { patch: tests.then(&self.patch), ..self }
    }

    /// What was shown, and no more.
    pub(crate) fn summary(&self) -> String {
        let targets = match &self.targets[..] {
            [only] => format!("`{}`", only.short()),
            several => count(several.len(), "failing test"),
        };
        let others = match self.scope.kind {
            ScopeKind::Full if self.skipped == 0 => "no other test".to_owned(),
            ScopeKind::Full => format!("no other test that ran ({} skipped)", self.skipped),
            ScopeKind::Affected if self.scope.not_run == 0 => {
                "none of the tests that ran, which were not all".to_owned()
            }
            ScopeKind::Affected => {
                format!("none of the tests that ran; {} did not run", count(self.scope.not_run, "other test"))
            }
        };
        format!("The patch turns {targets} green and breaks {others}.")
    }
}
