//! The search's link to the coordinator.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use redgreen_core::{Investigator, Patch};

use super::{Extension, FixCoordinator, History, ProofResult};
use crate::error::EngineError;
use crate::locate::{Group, view};
use crate::trial::WorkerPool;

/// One search, of one state of the tree.
pub(crate) struct Round<'a> {
    coordinator: &'a FixCoordinator<'a>,
    revision: usize,
    /// The proven patch as the round began. Only without one are its lines the user's.
    pub earlier: Patch,
    /// How many marks its groups have had.
    marks_given: AtomicUsize,
}

impl FixCoordinator<'_> {
    /// A round of the search, on the proven patch as it stands.
    pub fn round(&self) -> Round<'_> {
        let state = self.state.lock();
        let earlier = state.proven_patch();
        Round { coordinator: self, revision: state.revision, earlier, marks_given: AtomicUsize::new(0) }
    }
}

impl Round<'_> {
    /// Whether another proposer's patch has been proven since it began.
    pub fn is_outdated(&self) -> bool {
        self.coordinator.state.lock().revision != self.revision || self.coordinator.is_over()
    }

    pub fn operator_weights(&self) -> HashMap<String, f64> {
        self.coordinator.memory.operator_weights()
    }

    pub fn patience(&self) -> Option<Duration> {
        self.coordinator.patience
    }

    pub fn workers(&self) -> &WorkerPool {
        &self.coordinator.workers
    }

    /// How many cores the search may use just now.
    pub fn cores(&self) -> usize {
        let all = self.coordinator.project.settings.workers;
        match self.coordinator.state.lock().history {
            History::Working(share) => (all as f64 * (1.0 - share)).round() as usize,
            History::ReadingTheLog | History::StandingBack => all,
        }
    }

    /// Gives the search what the others have found, and the ranking what the search has.
    pub fn review(&self, mut groups: Vec<&mut Group>) {
        if !self.earlier.is_empty() {
            return;
        }
        {
            let marks = &self.coordinator.board.lock().marks;
            let given = self.marks_given.swap(marks.len(), Ordering::SeqCst);
            for mark in &marks[given..] {
                for group in &mut groups {
                    group.mark(mark);
                }
            }
        }
        self.coordinator.set_search_hypotheses(view::hypotheses(groups.iter().map(|group| &**group)));
    }

    /// Proves what the search has found, once history has had its say.
    pub fn prove(&self, extension: Extension) -> Result<ProofResult, EngineError> {
        let coordinator = self.coordinator;
        coordinator.await_history();
        let _turn = coordinator.proof_turn.lock();
        if self.is_outdated() || !coordinator.admits(Investigator::Code) {
            return Ok(ProofResult::Closed);
        }
        coordinator.prove(Investigator::Code, extension)
    }

    /// Gives up the tests of a patch of this round's tree, if that has been dismissed. The round is then outdated.
    pub fn heed_dismissal(&self, title: &str, patch: &Patch) -> Result<(), EngineError> {
        let coordinator = self.coordinator;
        if !coordinator.is_dismissed(patch) {
            return Ok(());
        }
        coordinator.await_history();
        let _turn = coordinator.proof_turn.lock();
        if !self.is_outdated() {
            coordinator.give_up(title, &self.earlier.then(patch))?;
        }
        Ok(())
    }
}
