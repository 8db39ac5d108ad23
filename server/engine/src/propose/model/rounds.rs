//! Keeps the model on the code as it will be: each round works on the user's tree with the patch that is proven so far.
//!
//! Invariant: a round ends as soon as that patch changes. A fix moves lines, and may take a test on to its next bug.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Instant;

use redgreen_core::{Investigator, Patch, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};

use super::Model;
use crate::error::EngineError;
use crate::locate::{Group, locate};
use crate::project::Project;
use crate::propose::coordinator::FixCoordinator;
use crate::tools::{RedactedProject, Toolbox};
use crate::trial::WorkerPool;

/// What all the causes of one round work with.
#[derive(Clone, Copy)]
pub(super) struct Round<'a> {
    pub coordinator: &'a FixCoordinator<'a>,
    pub model: &'a Model,
    /// The proven patch. The project, its run and its groups are those with it.
    pub earlier: &'a Patch,
    pub redacted: &'a RedactedProject<'a>,
    pub baseline: &'a Run,
    pub groups: &'a [Group],
    pub progress: &'a RefCell<Progress>,
    workers: &'a WorkerPool,
}

/// What outlasts a round.
#[derive(Default)]
pub(super) struct Progress {
    /// The tests that the model has been asked about.
    pub asked: BTreeSet<TestId>,
    /// Those on which it has had its last word.
    pub concluded: BTreeSet<TestId>,
}

/// Has `work` take each round.
pub(super) fn play(
    coordinator: &FixCoordinator,
    model: &Model,
    work: &dyn Fn(Round) -> Result<(), EngineError>,
) -> Result<(), EngineError> {
    let progress = &RefCell::<Progress>::default();
    loop {
        // History may be about to have its own patch proven.
        coordinator.findings();
        let mut open = coordinator.still_red();
        open.retain(|id| !progress.borrow().concluded.contains(id));
        if open.is_empty() || model.is_over() || !coordinator.admits(Investigator::Model) {
            return Ok(());
        }
        let earlier = &coordinator.proven_patch();
        let project = &coordinator.project.on(coordinator.project.job, coordinator.project.tree.with(earlier));
        let patched = if earlier.is_empty() { None } else { Some(look_again(project, &open)?) };
        let (baseline, groups) = match &patched {
            Some((run, groups)) => (run, &groups[..]),
            None => (coordinator.baseline, coordinator.groups),
        };
        let redacted = &RedactedProject::new(project, &model.mask);
        let round = Round {
            coordinator,
            model,
            earlier,
            redacted,
            baseline,
            groups,
            progress,
            workers: &WorkerPool::default(),
        };
        work(round)?;
        if !round.is_outdated() {
            return Ok(());
        }
    }
}

fn look_again(project: &Project, open: &[TestId]) -> Result<(Run, Vec<Group>), EngineError> {
    let deadline = Some(Instant::now() + project.settings.proof_budget);
    let run = project.run(&RunRequest {
        patch: project.tree.patch.clone(),
        coverage: true,
        deadline,
        ..RunRequest::default()
    })?;
    let failures: Vec<&TestResult> = run.failures().filter(|test| open.contains(&test.id)).collect();
    let groups = locate(project, &project.tree, &run, &failures);
    Ok((run, groups))
}

impl<'a> Round<'a> {
    pub fn project(&self) -> &'a Project<'a> {
        self.redacted.project
    }

    pub fn is_outdated(&self) -> bool {
        self.coordinator.proven_patch() != *self.earlier
    }

    pub fn toolbox<'t>(&self, failing: &'t [TestId]) -> Toolbox<'t>
    where
        'a: 't,
    {
        Toolbox {
            redacted: self.redacted,
            baseline: self.baseline,
            since_baseline: None,
            failing,
            workers: self.workers,
        }
    }
}
