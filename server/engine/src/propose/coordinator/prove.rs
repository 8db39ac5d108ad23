//! The one way by which the proven patch grows.

use redgreen_core::{Check, CheckName, Investigator, Outcome, Patch, PatchKind, Signal, Stage, TestId};

use super::FixCoordinator;
use crate::challenge::Pinned;
use crate::error::EngineError;
use crate::verify::{Claim, Proof, ProofRequest, TestEditRule, prove};

/// For each proposer. A failed proof costs several cold runs.
const MAX_FAILED_PROOFS: usize = 6;

/// The whole patch that would take the proven one's place.
pub(crate) struct Extension {
    pub patch: Patch,
    /// The changes that are new in it.
    pub changes: Vec<Pinned>,
    /// What their proposer knows them to be. What they do can still make them a revert or a completion.
    pub kind: PatchKind,
    /// The tests that it turns green, beyond those of the proven patch.
    pub tests: Vec<TestId>,
    /// Further tests that it has turned green in trials. The proof does not hold it to those.
    pub also_mended: Vec<TestId>,
    /// How it is known to be minimal, if not by each change having a test of its own.
    pub minimal: Option<Check>,
}

/// One change of the proven patch.
#[derive(Clone)]
pub(super) struct Part {
    pub pinned: Pinned,
    /// As its proposer gave it.
    kind: PatchKind,
}

pub(crate) enum ProofResult {
    /// It is part of the proven patch. Unless the work is over, other tests are still red.
    Proven,
    Refused(Refusal),
    /// Nothing more is wanted of this proposer, or the user has dismissed this patch.
    Closed,
}

#[derive(Default)]
pub(crate) struct Refusal {
    /// A clause, with the failing test and its message.
    pub why: String,
    /// Tests that passed before and do not with the patch.
    pub broken: Vec<TestId>,
    pub is_flaky: bool,
    /// It breaks nothing, and mends only some of its tests.
    pub is_partial: bool,
    /// What the challenge holds against it, the weightiest first, where a test of its author's could answer that.
    pub doubts: Vec<(Signal, String)>,
}

impl ProofResult {
    pub(super) fn refused(why: impl Into<String>) -> ProofResult {
        ProofResult::Refused(Refusal { why: why.into(), ..Refusal::default() })
    }

    pub fn is_proven(&self) -> bool {
        matches!(self, ProofResult::Proven)
    }
}

impl FixCoordinator<'_> {
    /// Whether this proposer may still have a patch proven.
    pub fn admits(&self, who: Investigator) -> bool {
        let failed = self.state.lock().failed_proofs.get(&who).copied().unwrap_or(0);
        !self.is_over() && failed < MAX_FAILED_PROOFS && !self.still_red().is_empty()
    }

    /// The caller holds the turn to prove.
    pub(super) fn prove(&self, who: Investigator, extension: Extension) -> Result<ProofResult, EngineError> {
        let mut parts = self.state.lock().parts.clone();
        parts.extend(extension.changes.into_iter().map(|pinned| Part { pinned, kind: extension.kind }));
        let (kind, title) = self.describe(&extension.patch, &parts);
        if self.is_dismissed(&extension.patch) && self.give_up(&title, &extension.patch)? {
            return Ok(ProofResult::Closed);
        }
        if let Some(why) = self.objection(who, &extension.patch) {
            self.warn(format!("Withheld: \u{201c}{title}\u{201d} makes the test pass, but {why}."));
            self.note_failed_proof(who, None);
            return Ok(ProofResult::refused(why));
        }

        let tests = [self.state.lock().targets(), &extension.tests].concat();
        let minimal = extension.minimal.unwrap_or_else(|| each_is_needed(parts.len()));
        // A completion carries a name into the tests too, and changes nothing that they expect.
        let is_completion = parts.iter().all(|part| part.kind == PatchKind::Completion);
        let request = ProofRequest {
            base: &self.project.tree,
            baseline: self.baseline,
            workers: &self.workers,
            patch: extension.patch,
            kind,
            title,
            claim: Claim::OwnFix { tests, also_mended: extension.also_mended, minimal },
            test_edits: if is_completion { TestEditRule::Accepted } else { TestEditRule::Forbidden },
        };
        let mut proof = prove(self.project, request)?;
        tracing::info!(proposer = ?who, outcome = ?proof.outcome, "a patch has met the proof");
        let Some(verified) = proof.verified.take() else {
            let refusal = refusal(&proof);
            self.note_failed_proof(who, Some(proof));
            self.project.job.events.stage(Stage::Search);
            return Ok(ProofResult::Refused(refusal));
        };
        {
            let mut state = self.state.lock();
            state.proven = Some(verified);
            state.parts = parts;
            if who != Investigator::Code {
                state.revision += 1;
            }
        }
        self.close_if_all_green();
        Ok(ProofResult::Proven)
    }

    /// Why a patch is not offered, whatever the proof would say.
    fn objection(&self, who: Investigator, patch: &Patch) -> Option<String> {
        if self.project.mask.is_given_away_by(patch) {
            return Some("it would write the value of one of your secrets into the code".to_owned());
        }
        if who == Investigator::Model { None } else { (self.filter)(patch, self.baseline) }
    }

    fn note_failed_proof(&self, who: Investigator, proof: Option<Proof>) {
        let mut state = self.state.lock();
        *state.failed_proofs.entry(who).or_default() += 1;
        state.refused = proof;
    }

    /// The kind and the title of a patch that is made of these parts. It is a revert if any part is one.
    fn describe(&self, patch: &Patch, parts: &[Part]) -> (PatchKind, String) {
        let title = match parts {
            [only] if only.kind == PatchKind::Revert => return (only.kind, only.pinned.title().to_owned()),
            [only] => only.pinned.title().to_owned(),
            _ => format!("Make {} changes", parts.len()),
        };
        if let Some(title) = self.past.title_of_revert(self.project, patch) {
            return (PatchKind::Revert, title);
        }
        if let Some(revert) = parts.iter().find(|part| part.kind == PatchKind::Revert) {
            return (PatchKind::Revert, format!("{}, among {} changes", revert.pinned.title(), parts.len()));
        }
        let is_completion =
            parts.iter().all(|part| part.kind == PatchKind::Completion) || self.past.is_completion(self.project, patch);
        (if is_completion { PatchKind::Completion } else { PatchKind::Repair }, title)
    }
}

fn each_is_needed(changes: usize) -> Check {
    if changes == 1 {
        return CheckName::Minimal.satisfied("one change");
    }
    CheckName::Minimal.satisfied(format!("each of {changes} changes turns a test green that is red without it"))
}

fn refusal(proof: &Proof) -> Refusal {
    let why = proof.reason.split_once(": ").map_or(&*proof.reason, |(_, why)| why);
    Refusal {
        why: why.trim_end_matches('.').to_owned(),
        broken: proof.broken.clone(),
        is_flaky: proof.outcome == Outcome::Flaky,
        ..Refusal::default()
    }
}
