//! The command `verify`: reads someone's change, has it proven and reviewed, and gives the verdict.

use redgreen_core::words::{brief, count, list};
use redgreen_core::{Outcome, Patch, PatchKind, Report, Risk, TestId, UntestedKind};
use redgreen_runners::Run;

use super::first_run::run_tree;
use super::{Finished, Proposal};
use crate::challenge::nearby;
use crate::error::EngineError;
use crate::observe::{self, Purpose};
use crate::project::tree::Tree;
use crate::project::{Project, git, with_modes};
use crate::review::{self, Review, Subject};
use crate::tools::{RedactedProject, TextEdit};
use crate::trial::WorkerPool;
use crate::verify::{Claim, Proof, ProofRequest, TestEditRule, changes_since, prove, test_edits_in};

/// Of the diff that a result shows.
const MAX_SHOWN_BYTES: usize = 1 << 20;
const CALL_WIDTH: usize = 120;

pub(super) fn verify(project: &Project, proposal: Proposal, finished: &mut Finished) -> Result<(), EngineError> {
    // Nobody has accepted what is judged since a mark.
    let names_acceptance = !matches!(proposal, Proposal::SinceMark(_));
    let (base, patch) = resolve(project, proposal, &mut finished.report.warnings)?;
    finished.report.diff = Some(shown_diff(project, &patch));
    let rule = if project.job.accepts_test_edits { TestEditRule::Accepted } else { TestEditRule::Listed };
    let baseline = run_base(project, &base, &patch, finished)?;
    let workers = &WorkerPool::default();
    let mut proof = std::thread::scope(|scope| {
        scope.spawn(|| review::warm_up(project, &base, &baseline, &patch, workers));
        run_proof(project, &base, &baseline, &patch, Claim::AnyChange, rule)
    })?;

    let mut review = Review::default();
    if !matches!(proof.outcome, Outcome::Rejected | Outcome::Flaky) {
        let targets = proof.verified.as_ref().map(|verified| verified.targets().to_vec()).unwrap_or_default();
        let (tree, run) = (&proof.after.tree, &proof.after.run);
        let subject = Subject {
            project,
            patch: &patch,
            base: &base,
            baseline: Some(&baseline),
            tree,
            run,
            targets: &targets,
            workers,
        };
        review = review::review(&subject)?;
    }
    if let Some(check) = review.special_case.take() {
        project.job.events.emit(redgreen_core::Event::Checked { check: check.clone() });
        proof.overrule(check);
    }
    if proof.outcome == Outcome::Preserved {
        (proof.outcome, proof.reason) = review::conclude(&review, proof.after.run.passes().count());
    }
    raise_risk(&mut proof, &review);

    // A new crash is looked for in the tests' own terms too, which gives a test for it.
    let neighbours = std::mem::take(&mut review.neighbours);
    let is_enough = neighbours.inputs > 0 && !neighbours.differences.iter().any(|difference| difference.crash);
    if let Some(verified) = proof.verified.take() {
        let verified = verified.with_impact(proof.impact.clone());
        proof.verified = Some(nearby::check(project, &base, &baseline, verified, is_enough.then_some(neighbours))?);
    }
    if proof.outcome == Outcome::Preserved {
        finished.preserved = Some(patch);
    }
    if proof.outcome != Outcome::Rejected {
        finished.report.impact = Some(proof.impact.clone());
    }
    let loosening = list(proof.test_edits.iter().filter(|edit| edit.kind.loosens()).map(|edit| edit.summary()));
    if names_acceptance && proof.outcome.exit_code() == 0 && !loosening.is_empty() {
        proof.reason += &format!(" As you have accepted, {loosening}.");
    }
    note_review(review, &mut finished.report);
    conclude(proof, &baseline, finished);
    Ok(())
}

/// Proves a fix that was found earlier, on the files as they are now.
pub(super) fn prove_again(project: &Project, patch: Patch, finished: &mut Finished) -> Result<(), EngineError> {
    let (base, patch) = resolve(project, Proposal::Patch(patch), &mut finished.report.warnings)?;
    let baseline = run_base(project, &base, &patch, finished)?;
    let mut proof = run_proof(project, &base, &baseline, &patch, Claim::FixesAny, TestEditRule::Forbidden)?;
    if let Some(verified) = proof.verified.take() {
        proof.verified = Some(nearby::check(project, &base, &baseline, verified, None)?);
    }
    conclude(proof, &baseline, finished);
    Ok(())
}

/// Reviews the user's changes since a revision, while their tests pass. It runs no test on the old tree.
pub(super) fn review_in_place(project: &Project, revision: String, finished: &mut Finished) -> Result<(), EngineError> {
    let (base, patch) = resolve(project, Proposal::Since(revision), &mut finished.report.warnings)?;
    finished.report.origin.commit = git::head(project);
    finished.report.test_edits = test_edits_in(project, &patch);
    if !patch.paths().any(|file| project.is_own_code(file)) {
        finished.end(Outcome::Inconclusive, "No code under test has changed, so there is nothing to review.");
        return Ok(());
    }
    let tree = &project.tree;
    let run = run_tree(project, tree, Purpose::Causes, finished)?;
    if run.cut_short || run.failures().next().is_some() {
        finished.end(Outcome::Inconclusive, "Not every test has passed, so the change is not reviewed.");
        return Ok(());
    }
    let workers = &WorkerPool::default();
    let subject =
        Subject { project, patch: &patch, base: &base, baseline: None, tree, run: &run, targets: &[], workers };
    let mut review = review::review(&subject)?;
    let (outcome, reason) = review::conclude(&review, run.passes().count());
    finished.end(outcome, reason);
    review.untested.retain(|untested| project.is_own_code(&untested.file));
    note_review(review, &mut finished.report);
    Ok(())
}

fn run_base(project: &Project, base: &Tree, patch: &Patch, finished: &mut Finished) -> Result<Run, EngineError> {
    let baseline = run_tree(project, base, Purpose::Proof, finished)?;
    if baseline.results.is_empty() && !patch.paths().any(|file| project.suite.is_test_file(file)) {
        observe::require_tests(project, &baseline)?;
    }
    Ok(baseline)
}

/// `claim` holds unless the job names the tests that must turn green.
fn run_proof(
    project: &Project,
    base: &Tree,
    baseline: &Run,
    patch: &Patch,
    claim: Claim,
    test_edits: TestEditRule,
) -> Result<Proof, EngineError> {
    let named = &project.job.tests;
    let request = ProofRequest {
        base,
        baseline,
        workers: &WorkerPool::default(),
        patch: patch.clone(),
        kind: PatchKind::Repair,
        title: "Apply the patch".to_owned(),
        claim: if named.is_empty() { claim } else { Claim::FixesNamed(named.clone()) },
        test_edits,
    };
    let proof = prove(project, request)?;
    if proof.outcome == Outcome::Preserved && proof.after.run.failures().next().is_none() {
        observe::require_tests(project, &proof.after.run)?;
    }
    Ok(proof)
}

fn raise_risk(proof: &mut Proof, review: &Review) {
    let impact = &mut proof.impact;
    let (unpinned, not_run): (Vec<_>, Vec<_>) =
        review.untested.iter().partition(|it| it.kind == UntestedKind::NotPinned);
    if !unpinned.is_empty() {
        impact.raise(Risk::Medium, format!("no test pins {}", list(unpinned.iter().map(|it| it.place()))));
    }
    if !not_run.is_empty() {
        impact.raise(Risk::Medium, format!("no test runs {}", list(not_run.iter().map(|it| it.place()))));
    }
    if proof.outcome == Outcome::Changed {
        impact.raise(Risk::Medium, "it changes behaviour that no test checks".to_owned());
    }
    if let Some(edit) = proof.test_edits.iter().find(|edit| edit.kind.loosens()) {
        impact.raise(Risk::High, edit.summary());
    }
}

fn note_review(review: Review, report: &mut Report) {
    report.differences = review.differences;
    report.untested = review.untested;
    report.not_compared = review.not_compared;
    if !review.unreached.is_empty() {
        let calls =
            list(review.unreached.iter().map(|call| format!("`{}`", brief(&call.replace('`', "'"), CALL_WIDTH))));
        report
            .warnings
            .push(format!("Private code would give something else for {calls}, which no caller was seen to pass."));
    }
}

fn conclude(proof: Proof, baseline: &Run, finished: &mut Finished) {
    let report = &mut finished.report;
    report.end(proof.outcome, proof.reason);
    report.checks = proof.checks;
    report.scope = proof.scope;
    report.broken = proof.failures;
    report.test_edits = proof.test_edits;

    let failed = baseline.failures().map(|result| &result.id);
    let still_red: Vec<&TestId> = failed.filter(|id| proof.after.run.cause(id).is_some()).collect();
    if !still_red.is_empty() && proof.outcome != Outcome::Rejected {
        if proof.verified.is_none() {
            report.reason += &format!(" Still red: {}.", count(still_red.len(), "test"));
        }
        report.warnings.push(format!("Red before, and not fixed by this patch: {}.", list(still_red)));
    }
    match proof.verified {
        Some(verified) => finished.offer(verified),
        None => report.warnings.extend(proof.warnings),
    }
}

/// A file of variables is not shown, as not every value in it is known to be a secret.
fn shown_diff(project: &Project, patch: &Patch) -> String {
    let shown = patch.only(|file, _| !crate::project::secrets::is_env_file(file.name()));
    let mut diff = shown.placed_in(git::folder(project)).to_readable_diff();
    if diff.len() > MAX_SHOWN_BYTES {
        let end = diff.as_bytes()[..MAX_SHOWN_BYTES].iter().rposition(|&byte| byte == b'\n');
        diff.truncate(end.map_or(0, |at| at + 1));
    }
    diff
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
        Proposal::Edits(edits) => {
            let patch = RedactedProject::new(project, &project.mask).patch(TextEdit::changes(&edits));
            patch.map_err(EngineError::BadInput)?
        }
        Proposal::SinceMark(mark) => {
            let patch = mark.changes_in(project)?;
            return Ok((tree.with(&patch.reversed()), patch));
        }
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
