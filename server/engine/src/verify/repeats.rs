//! Repeats the chosen tests. A target is red three times without the patch, and green three times with it.

use redgreen_core::{Patch, TestId};
use redgreen_runners::Run;
use tracing::debug;

use super::chance::{self, Passed};
use super::claim::{ProofRequest, TestEditRule};
use super::hash_order;
use super::split::Split;
use super::suite_runs::{EarlyRepeats, RepeatRuns, Seeds, SuiteRuns};
use super::targets::Selection;
use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::Tree;

/// Targets that were repeated between the same two trees.
pub(super) struct TargetSet {
    pub targets: Vec<TestId>,
    /// The patched tree.
    pub after: Tree,
    pub runs: RepeatRuns,
}

/// What the repeats have shown.
#[derive(Default)]
pub(super) struct RepeatResults {
    /// Of the original tests, and of the patch's own.
    pub sets: Vec<TargetSet>,
    /// Tests that did not always fail in the same way without the patch.
    pub unsteady_before: Vec<TestId>,
    /// Tests that did not always pass with it.
    pub unsteady_after: Vec<TestId>,
    /// The runs beyond the first three, for each set that had any.
    pub further: Vec<chance::Repeats>,
}

impl RepeatResults {
    pub fn targets(&self) -> impl Iterator<Item = &TestId> {
        self.sets.iter().flat_map(|set| &set.targets)
    }

    pub fn unsteady(&self) -> impl Iterator<Item = &TestId> {
        self.unsteady_before.iter().chain(&self.unsteady_after)
    }

    pub fn runs_before(&self) -> impl Iterator<Item = &Run> {
        self.sets.iter().flat_map(|set| &set.runs.before)
    }

    pub fn runs_after(&self) -> impl Iterator<Item = &Run> {
        self.sets.iter().flat_map(|set| &set.runs.after)
    }
}

pub(super) struct Repeater<'a> {
    project: &'a Project<'a>,
    request: &'a ProofRequest<'a>,
    split: &'a Split,
    /// The patch is rejected anyway, so nothing is spent on ruling out chance.
    is_rejected: bool,
    uses_hash_order: bool,
    /// Passing tests that are run under other seeds too.
    guards: Vec<TestId>,
    results: RepeatResults,
}

impl<'a> Repeater<'a> {
    pub fn new(
        project: &'a Project<'a>,
        request: &'a ProofRequest<'a>,
        split: &'a Split,
        is_rejected: bool,
    ) -> Repeater<'a> {
        let uses_hash_order = hash_order::uses_hash_order(&split.code);
        let guards = if uses_hash_order { chance::quick_guards(request.baseline, &split.code) } else { Vec::new() };
        Repeater { project, request, split, is_rejected, uses_hash_order, guards, results: RepeatResults::default() }
    }

    pub fn repeat(
        mut self,
        selection: &Selection,
        suite: &SuiteRuns,
        early: Option<EarlyRepeats>,
    ) -> Result<RepeatResults, EngineError> {
        let ProofRequest { base, baseline, .. } = *self.request;
        let made = early.filter(|early| early.tests == selection.fixed).map(|early| early.runs);
        self.repeat_set(selection.fixed.clone(), base, baseline, &suite.code.tree, made)?;

        if self.request.test_edits == TestEditRule::Accepted {
            self.repeat_set(selection.only_with_edits.clone(), base, baseline, &suite.last().tree, None)?;
        }
        if let Some(whole) = &suite.whole
            && !selection.own.is_empty()
        {
            let before = base.with(&self.split.tests);
            let own: Vec<TestId> = selection.own.iter().map(|test| test.id.clone()).collect();
            let first = self.project.run(&self.project.request(&before, &own))?;
            let red = selection.own.iter().filter(|test| test.fails_in(&first)).map(|test| test.id.clone()).collect();
            self.repeat_set(red, &before, &first, &whole.tree, None)?;
        }
        Ok(self.results)
    }

    /// `first` is the run on `before` in which the tests failed. `made` are their repeats, if those have run already.
    fn repeat_set(
        &mut self,
        mut targets: Vec<TestId>,
        before: &Tree,
        first: &Run,
        after: &Tree,
        made: Option<RepeatRuns>,
    ) -> Result<(), EngineError> {
        if targets.is_empty() {
            return Ok(());
        }
        let mut runs = match made {
            Some(runs) => runs,
            None => RepeatRuns::run(self.project, before, after, &targets, Seeds::Varied)?,
        };
        // A bug in the order of a set shows under some seeds only. It is still a bug if it is steady under one.
        let depends_on_seed =
            targets.iter().any(|id| hash_order::has_seed(id) && !fails_alike(id, first, &runs.before));
        let mut under_other_seeds = Vec::new();
        if depends_on_seed {
            debug!("a failure differs between seeds, so it is repeated under one");
            under_other_seeds = runs.after;
            runs = RepeatRuns::run(self.project, before, after, &targets, Seeds::Same)?;
        }
        self.results.unsteady_before.extend(targets.extract_if(.., |id| !fails_alike(id, first, &runs.before)));

        let always_passes = |id: &TestId| {
            runs.after.iter().all(|run| run.is_green(id))
                && under_other_seeds.iter().all(|run| run.failure(id).is_none())
        };
        let mut unsteady_after: Vec<TestId> = targets.extract_if(.., |id| !always_passes(id)).collect();
        if !targets.is_empty() && unsteady_after.is_empty() && !self.is_rejected {
            // The guards are the original tests, so they go with the first set alone.
            let guards = std::mem::take(&mut self.guards);
            let passed = Passed {
                tree: after,
                before,
                targets: &targets,
                guards: &guards,
                run: &runs.after[0],
                may_depend_on_seed: depends_on_seed || self.uses_hash_order,
            };
            let further = chance::repeat(self.project, self.request.workers, &passed)?;
            targets.retain(|id| !further.failed.contains(id));
            unsteady_after.extend(further.failed.iter().cloned());
            self.results.further.push(further);
        }
        debug!(steady = targets.len(), unsteady_with_patch = unsteady_after.len(), "repeated the targets");
        self.results.unsteady_after.extend(unsteady_after);
        self.results.sets.push(TargetSet { targets, after: after.with(&Patch::default()), runs });
        Ok(())
    }
}

/// Whether a test fails in each of `repeats` as it did in `first`.
fn fails_alike(id: &TestId, first: &Run, repeats: &[Run]) -> bool {
    repeats.iter().all(|run| match (first.cause(id), run.cause(id)) {
        (Some(first), Some(repeat)) => first.fails_like(repeat),
        (first, repeat) => first.is_none() && repeat.is_none(),
    })
}
