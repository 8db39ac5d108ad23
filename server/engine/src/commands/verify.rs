//! The `verify` command: reads someone's change, and has it proven.

use redgreen_core::words::list;
use redgreen_core::{Patch, PatchKind, TestId};

use super::first_run::run_tree;
use super::{Finished, Proposal};
use crate::error::EngineError;
use crate::observe::{self, Purpose};
use crate::project::tree::Tree;
use crate::project::{Project, git, with_modes};
use crate::trial::WorkerPool;
use crate::verify::{Claim, ProofRequest, changes_since, prove};

pub(super) fn verify(project: &Project, proposal: Proposal, finished: &mut Finished) -> Result<(), EngineError> {
    let (base, patch) = resolve(project, proposal, &mut finished.report.warnings)?;
    let baseline = run_tree(project, &base, Purpose::Proof, finished)?;
    if baseline.results.is_empty() && !patch.paths().any(|file| project.suite.is_test_file(file)) {
        observe::require_tests(project, &baseline)?;
    }
    let named = &project.job.tests;
    let request = ProofRequest {
        base: &base,
        baseline: &baseline,
        workers: &WorkerPool::default(),
        patch,
        kind: PatchKind::Repair,
        title: "Apply the patch".to_owned(),
        claim: if named.is_empty() { Claim::FixesAny } else { Claim::FixesNamed(named.clone()) },
    };
    let proof = prove(project, request)?;
    finished.report.checks = proof.checks;
    finished.report.scope = proof.scope;
    finished.end(proof.outcome, proof.reason);
    let Some(verified) = proof.verified else {
        finished.report.warnings.extend(proof.warnings);
        return Ok(());
    };
    let failed = baseline.failures().map(|result| &result.id);
    let still_red: Vec<&TestId> = failed.filter(|id| !verified.targets().contains(id)).collect();
    if !still_red.is_empty() {
        finished.report.warnings.push(format!("Red before, and not fixed by this patch: {}.", list(still_red)));
    }
    finished.offer(crate::challenge::nearby::check(project, &base, &baseline, verified, None)?);
    Ok(())
}

/// The tree without the change, and the change.
fn resolve(project: &Project, proposal: Proposal, warnings: &mut Vec<String>) -> Result<(Tree, Patch), EngineError> {
    let tree = &project.tree;
    let patch = match proposal {
        Proposal::Diff(diff) => {
            let patch = Patch::from_diff_in(git::folder(project), &diff, &|file| tree.read(file))?;
            with_modes(project.mirror.root(), &patch)
        }
        Proposal::Patch(patch) => patch,
        Proposal::Since(revision) => {
            let since = changes_since(project, &revision)?;
            warnings.extend(since.warning);
            return Ok((tree.with(&since.patch.reversed()), since.patch));
        }
    };
    for (file, change) in patch.files() {
        if !project.mirror.can_write(file) {
            let why = "which is behind a link or in a folder of dependencies; patch only the project's own files";
            return Err(EngineError::BadInput(format!("the patch leaves the project: it changes {file}, {why}")));
        }
        if tree.read(file) != change.before {
            return Err(EngineError::BadInput(format!(
                "the patch does not apply to {file}; make it again against the current files"
            )));
        }
    }
    Ok((tree.with(&Patch::default()), patch))
}
