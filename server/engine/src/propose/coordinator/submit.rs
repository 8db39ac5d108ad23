//! What becomes of a patch that is handed in: it is tried, cut down to what is needed, challenged and proven.

use std::collections::BTreeSet;

use redgreen_core::words::brief;
use redgreen_core::{
    Check, CheckName, Evidence, EvidenceKind, Hypothesis, Investigator, Patch, PatchKind, Signal, TestId,
};
use redgreen_runners::Run;
use redgreen_runners::manifests::declares_dependencies;

use super::pin::{ANSWERABLE, Challenged, Defence};
use super::{Extension, FixCoordinator, ProofResult, Refusal};
use crate::challenge::Pinned;
use crate::error::EngineError;
use crate::locate::{Mark, Support};
use crate::project::delta_debug::{hunks, lines_of, merged};
use crate::propose::revert::revert_title;

/// How often a revert is widened to spare the tests that it broke, and how many of those it must then pass.
pub(crate) const MAX_WIDENINGS: usize = 2;
pub(crate) const MAX_GUARDS: usize = 10;
const MESSAGE_LENGTH: usize = 300;

/// A patch that a proposer hands in.
pub(crate) struct Submission {
    /// What it does, in a few words, as an order: "Import `math`".
    pub title: String,
    /// Against the project's tree. It may span files, and may add tests.
    pub patch: Patch,
    /// The result confirms or refutes it.
    pub hypothesis: Hypothesis,
    /// How it is known to be minimal. Without that, it is cut down to the hunks that are needed.
    pub minimal: Option<Check>,
}

/// What a model knew when it wrote a patch.
#[derive(Clone, Copy)]
pub(crate) struct Author<'a> {
    /// The proven patch. Its own holds that one, may have changed it, and takes its place.
    pub builds_on: &'a Patch,
    /// The doubts that it has been told about this very code.
    pub heard: &'a BTreeSet<Signal>,
}

impl FixCoordinator<'_> {
    /// Tries a patch on the tests that are still red and, if one turns green, proves it with the proven patch.
    pub fn submit(&self, submission: Submission) -> Result<ProofResult, EngineError> {
        self.submit_as(PatchKind::Repair, submission)
    }

    /// For a model's patch, which may add tests.
    pub fn submit_of_model(&self, submission: Submission, author: Author) -> Result<ProofResult, EngineError> {
        self.take_in(PatchKind::Repair, submission, None, Some(author))
    }

    /// For a proposer that knows its patch to be a revert or a completion.
    pub fn submit_as(&self, kind: PatchKind, submission: Submission) -> Result<ProofResult, EngineError> {
        self.take_in(kind, submission, None, None)
    }

    /// For a proposer whose own search has had the patch challenged.
    pub fn submit_pinned(&self, submission: Submission, pinned: Pinned) -> Result<ProofResult, EngineError> {
        self.take_in(PatchKind::Repair, submission, Some(pinned), None)
    }

    fn take_in(
        &self,
        kind: PatchKind,
        submission: Submission,
        pinned: Option<Pinned>,
        author: Option<Author>,
    ) -> Result<ProofResult, EngineError> {
        self.add_hypothesis(submission.hypothesis.clone());
        let result = match self.judge(kind, &submission, pinned, author) {
            Err(_) if self.is_over() => ProofResult::Closed,
            result => result?,
        };
        let Submission { title, hypothesis, .. } = submission;
        match &result {
            ProofResult::Proven => {
                self.add_hypothesis(hypothesis.because(EvidenceKind::Experiment, passes_the_proof(&title)).confirmed());
            }
            ProofResult::Refused(refusal) => self.add_hypothesis(hypothesis.refuted(&refusal.why)),
            ProofResult::Closed => {}
        }
        Ok(result)
    }

    fn judge(
        &self,
        kind: PatchKind,
        submission: &Submission,
        pinned: Option<Pinned>,
        author: Option<Author>,
    ) -> Result<ProofResult, EngineError> {
        let project = self.project;
        let patch = &submission.patch;
        let who = submission.hypothesis.investigator;
        if patch.is_empty() {
            return Ok(ProofResult::refused("it changes nothing"));
        }
        for (file, change) in patch.files() {
            if !project.mirror.can_write(file) || project.tree.read(file) != change.before {
                return Ok(ProofResult::refused(format!("it does not apply to {file}")));
            }
        }
        // Memory and the build go before history starts, so they cannot wait for it.
        if who == Investigator::Model {
            self.await_history();
        }
        let _turn = self.proof_turn.lock();
        if !self.admits(who) {
            return Ok(ProofResult::Closed);
        }

        let mut earlier = self.proven_patch();
        let mut kept_green = Vec::new();
        if author.is_some_and(|author| *author.builds_on == earlier) {
            earlier = Patch::default();
            kept_green = self.state.lock().targets().to_vec();
        }
        let Some(whole) = merged(&earlier, patch) else {
            return Ok(ProofResult::refused("it changes lines that a proven patch has changed already"));
        };
        let red = self.still_red();
        let run = self.trial(&whole, &red)?;
        let tests: Vec<TestId> = red.iter().filter(|id| run.is_green(id)).cloned().collect();
        if tests.is_empty() {
            return Ok(ProofResult::Refused(still_fails(&run, &red[0])));
        }
        if self.is_dismissed(patch) && self.give_up(&submission.title, &whole)? {
            return Ok(ProofResult::Closed);
        }

        // A remembered fix that has tests of its own has answered its doubts with them.
        let (nothing, answered) = (Patch::default(), BTreeSet::from(ANSWERABLE));
        let author =
            author.or((who == Investigator::Memory).then_some(Author { builds_on: &nothing, heard: &answered }));
        let mut defence = Defence::default();
        if let Some(author) = author {
            match self.own_tests(author.builds_on, patch)? {
                Ok(own_tests) => defence = Defence { own_tests, heard: author.heard.clone() },
                Err(why) => return Ok(ProofResult::refused(why)),
            }
        }
        let promising = Promising { coordinator: self, submission, kind, pinned, earlier, tests, kept_green, defence };
        let is_revert = kind == PatchKind::Revert || self.is_revert(patch);
        // A remembered patch was cut for other files. A lock file that follows its manifest is no part to cut out.
        let is_stale = who == Investigator::Memory && !patch.paths().any(declares_dependencies);
        match &submission.minimal {
            minimal if is_revert && (minimal.is_none() || is_stale) => promising.prove_revert(),
            None => promising.prove_part_or_whole(),
            Some(minimal) => promising.prove(patch, minimal.clone()),
        }
    }
}

/// A submission that turns some tests green, on its way to the proof. The turn to prove is held.
struct Promising<'a> {
    coordinator: &'a FixCoordinator<'a>,
    submission: &'a Submission,
    kind: PatchKind,
    /// The challenge, if it has had one.
    pinned: Option<Pinned>,
    /// The proven patch.
    earlier: Patch,
    tests: Vec<TestId>,
    /// The targets of the proven patch, where this one takes its place.
    kept_green: Vec<TestId>,
    defence: Defence,
}

impl Promising<'_> {
    /// Proves the submitted patch, or a part of it.
    fn prove(&self, patch: &Patch, minimal: Check) -> Result<ProofResult, EngineError> {
        let Promising { coordinator, submission, kind, pinned, earlier, tests, defence, .. } = self;
        let Some(whole) = merged(earlier, patch) else { return Ok(ProofResult::Closed) };
        let mut title = submission.title.clone();
        if *kind == PatchKind::Revert && *patch != submission.patch {
            title = revert_title(patch, None);
        }
        if coordinator.is_dismissed(patch) && coordinator.give_up(&title, &whole)? {
            return Ok(ProofResult::Closed);
        }
        let who = submission.hypothesis.investigator;
        // What the build's rules write follows from the error: the import that is missing, or the name that was meant.
        let is_known = *kind != PatchKind::Repair || who == Investigator::Build || coordinator.is_known_change(patch);
        let pinned = match pinned {
            Some(pinned) => pinned.clone(),
            None if is_known => Pinned::known(title),
            None => match coordinator.challenge(who, title, &whole, tests, defence)? {
                Challenged::Pinned(pinned) => pinned,
                Challenged::Doubted(refusal) => return Ok(ProofResult::Refused(refusal)),
            },
        };
        let extension = Extension {
            also_mended: Vec::new(),
            patch: whole,
            changes: vec![pinned],
            kind: *kind,
            tests: tests.clone(),
            minimal: Some(minimal),
        };
        let result = coordinator.prove(who, extension)?;
        if result.is_proven() {
            self.mark_lines(&coordinator.code_of(patch));
        }
        Ok(result)
    }

    /// Those that a part of the patch must pass.
    fn all_tests(&self) -> Vec<TestId> {
        [&self.tests[..], &self.kept_green, &self.defence.own_tests.all].concat()
    }

    /// The lines of a proven patch are where the fault was.
    fn mark_lines(&self, patch: &Patch) {
        for piece in hunks(patch) {
            let Some(source) = self.coordinator.project.tree.source(&piece.file) else { continue };
            let Some(edit) = piece.edit else { continue };
            self.coordinator.mark(Mark {
                lines: lines_of(source.text(), &edit),
                source,
                tests: self.tests.clone(),
                evidence: Evidence { kind: EvidenceKind::Experiment, text: passes_the_proof(&self.submission.title) },
                lift: 0.0,
                support: Support::Proven,
            });
        }
    }

    /// A hunk that the red tests can do without may be what keeps another test green.
    fn prove_part_or_whole(&self) -> Result<ProofResult, EngineError> {
        let whole = &self.submission.patch;
        let (part, minimal) = self.coordinator.trim(&self.earlier, whole, &self.all_tests())?;
        match self.prove(&part, minimal)? {
            ProofResult::Refused(refusal) if !refusal.broken.is_empty() && part != *whole => {
                let why = "the failing tests need only a part of it, and other tests the rest";
                self.prove(whole, CheckName::Minimal.abstain(why))
            }
            result => Ok(result),
        }
    }

    /// A revert is never proven uncut. If its cut breaks other tests, it is cut again so that those pass too.
    fn prove_revert(&self) -> Result<ProofResult, EngineError> {
        let coordinator = self.coordinator;
        let whole = &self.submission.patch;
        let mut tests = self.all_tests();
        let mut widenings = 0;
        loop {
            let Some(part) = coordinator.trim_revert(&self.earlier, whole, &tests)? else {
                return Ok(ProofResult::refused("it takes back too many changes to find those that the tests need"));
            };
            let result = self.prove(&part, CheckName::Minimal.satisfied("each change that it takes back is needed"))?;
            let ProofResult::Refused(refusal) = &result else { return Ok(result) };
            tests.extend(refusal.broken.iter().take(MAX_GUARDS).cloned());
            let can_widen = !refusal.broken.is_empty() && part != *whole && widenings < MAX_WIDENINGS;
            if !can_widen || !coordinator.passes(&self.earlier, whole, &tests)? {
                return Ok(result);
            }
            widenings += 1;
        }
    }
}

fn passes_the_proof(title: &str) -> String {
    format!("the change \u{201c}{title}\u{201d} passes the proof")
}

fn still_fails(run: &Run, id: &TestId) -> Refusal {
    let message = run.cause(id).map(|result| crate::observe::failure(result).message);
    let why = match &message {
        Some(message) => format!("`{}` still fails ({})", id.short(), brief(message, MESSAGE_LENGTH)),
        None => format!("`{}` does not run with it", id.short()),
    };
    Refusal { why, ..Refusal::default() }
}
