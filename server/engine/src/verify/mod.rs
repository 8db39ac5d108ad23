//! The proof: cold runs before and after a patch, and the checks that they decide.
//!
//! Invariant: [`prove`] is the only source of a [`VerifiedPatch`], and it makes one only if every deciding check is
//! satisfied. The tests that existed are judged with the patch's code alone, without anything that it does to tests.

mod chance;
mod impact;
mod integrity;
mod regression;
mod renumbered;
mod scope;
mod since;
mod skips;
mod split;
mod targets;

use std::time::Instant;

use redgreen_core::words::{count, sentence};
use redgreen_core::{
    Check, CheckResult, Event, Impact, Neighbours, Outcome, Patch, PatchKind, Scope, ScopeKind, Stage, TestId,
};
use redgreen_runners::{Run, RunRequest};

use self::scope::Plan;
pub(crate) use self::since::changes_since;
use self::split::split;
use crate::error::EngineError;
use crate::observe;
use crate::project::Project;
use crate::project::tree::Tree;

/// A patch that has passed the proof. The fields are private and there is no `Deserialize`.
#[derive(Clone, Debug)]
pub struct VerifiedPatch {
    patch: Patch,
    kind: PatchKind,
    title: String,
    targets: Vec<TestId>,
    checks: Vec<Check>,
    scope: Scope,
    impact: Box<Impact>,
    neighbours: Option<Box<Neighbours>>,
    /// How many tests are skipped with it and without it.
    skipped: usize,
    warnings: Vec<String>,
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

/// A patch, and what it is said to do.
pub(crate) struct Claim<'a> {
    pub base: &'a Tree,
    /// The whole suite on `base`, with coverage.
    pub baseline: &'a Run,
    pub patch: Patch,
    /// Tests that must turn green. If there are none, any that does is a target.
    pub required: &'a [TestId],
    pub kind: PatchKind,
    pub title: String,
    pub minimal: Option<Check>,
}

pub(crate) struct Proof {
    pub outcome: Outcome,
    pub reason: String,
    pub checks: Vec<Check>,
    pub scope: Scope,
    /// Tests that passed before and do not with the patch.
    pub broken: Vec<TestId>,
    pub warnings: Vec<String>,
    pub verified: Option<VerifiedPatch>,
}

/// A tree with a patch, and its one run of the suite.
struct Side {
    tree: Tree,
    request: RunRequest,
    run: Run,
}

pub(crate) fn prove(project: &Project, claim: Claim) -> Result<Proof, EngineError> {
    project.job.events.stage(Stage::Verify);
    let split = split(project, claim.baseline, &claim.patch);
    let plan = scope::plan(project, &claim, &split);
    let (code, whole, early) = run_sides(project, &claim, &split, &plan)?;
    let regression = regression::judge(project, &claim, &split, &plan, &code, whole.as_ref())?;
    let is_lost = regression.check.result == CheckResult::Violation;
    let evidence = targets::repeat(project, &claim, &split, (&code, whole.as_ref()), early, is_lost)?;
    let findings = integrity::findings(&claim, &split, &evidence);

    let mut checks = vec![
        evidence.fails_before.clone(),
        evidence.passes_after.clone(),
        regression.check,
        integrity::patch_loaded(project, &claim, &split, &evidence, &code.run)?,
        integrity::tests_intact(project, &claim, &split, &evidence, &code.run, &findings, &regression.only_with_edits),
        integrity::not_special_cased(&findings),
    ];
    checks.extend(claim.minimal);
    checks.iter().for_each(|check| project.job.events.emit(Event::Checked { check: check.clone() }));

    // The earlier checks ask whether the tests pass, the later ones whether that means anything.
    // So the last fault is the telling one.
    let worst = checks.iter().filter(|check| check.name.decides()).max_by_key(|check| check.result);
    let detail = worst.map_or("", |check| &check.detail);
    let (outcome, reason) = match worst.map_or(CheckResult::Abstain, |check| check.result) {
        CheckResult::Violation => (Outcome::Rejected, format!("The patch is rejected: {}", sentence_end(detail))),
        CheckResult::Abstain if evidence.flaky.is_some() => {
            (Outcome::Flaky, sentence(evidence.flaky.as_deref().unwrap_or_default()))
        }
        CheckResult::Abstain => (Outcome::Inconclusive, format!("The patch is not proven: {}", sentence_end(detail))),
        CheckResult::Satisfied => (Outcome::Verified, String::new()),
    };
    let scope = regression.scope;
    let warnings = [evidence.warnings.clone(), regression.warnings].concat();
    let mut impact = Impact::default();
    if outcome == Outcome::Verified {
        impact = impact::of(project, claim.baseline, &claim.patch, scope);
    }
    if claim.kind == PatchKind::Revert {
        impact.note_revert();
    }
    let verified = (outcome == Outcome::Verified).then(|| VerifiedPatch {
        impact: impact.into(),
        patch: claim.patch,
        kind: claim.kind,
        title: claim.title,
        targets: evidence.targets(),
        checks: checks.clone(),
        neighbours: None,
        skipped: regression.skipped,
        warnings: warnings.clone(),
        scope,
    });
    let reason = verified.as_ref().map_or(reason, VerifiedPatch::summary);
    Ok(Proof { outcome, reason, checks, scope, broken: regression.broken, warnings, verified })
}

fn sentence_end(text: &str) -> String {
    format!("{}.", text.trim_end_matches('.'))
}

/// Runs the suite with the patch's code alone and, if it also changes tests, with all of it.
///
/// Where the targets are known, their repeats need not wait for that, and run beside it.
fn run_sides(
    project: &Project,
    claim: &Claim,
    split: &split::Split,
    plan: &Plan,
) -> Result<(Side, Option<Side>, Option<targets::Early>), EngineError> {
    let baseline = claim.baseline;
    let deadline = Some(Instant::now() + plan.time);
    let trees = std::iter::once(&split.code)
        .chain((!split.tests.is_empty()).then_some(&split.whole))
        .map(|patch| claim.base.with(patch));
    let request = |tree: &Tree| RunRequest {
        patch: tree.patch.clone(),
        tests: plan.tests.clone().map(Vec::from_iter),
        proof: true,
        deadline,
        ..RunRequest::default()
    };
    let sides: Vec<(RunRequest, Tree)> = trees.map(|tree| (request(&tree), tree)).collect();

    let likely: Vec<TestId> =
        observe::open_failures(project, baseline).iter().map(|result| result.id.clone()).collect();
    let early = (claim.minimal.is_some() && likely.len() == claim.required.len())
        .then(|| targets::repeats(project, claim.base, &sides[0].1, &likely));
    let requests: Vec<RunRequest> =
        sides.iter().map(|(request, _)| request.clone()).chain(early.iter().flatten().cloned()).collect();
    let mut runs = project.run_all(&requests)?.into_iter();
    let mut done = Vec::new();
    for ((request, tree), run) in sides.into_iter().zip(runs.by_ref()) {
        let mut side = Side { tree, request, run };
        run_missed_targets(project, plan, &mut side)?;
        done.push(side);
    }
    let mut sides = done.into_iter();
    let code = sides.next().ok_or_else(|| EngineError::Tool("the proof lost a run".to_owned()))?;
    Ok((code, sides.next(), early.map(|_| targets::Early { tests: likely, runs: runs.collect() })))
}

/// The budget limits the tests that guard a patch, and never its targets.
fn run_missed_targets(project: &Project, plan: &Plan, side: &mut Side) -> Result<(), EngineError> {
    if !side.run.cut_short {
        return Ok(());
    }
    let is_missed = |id: &&TestId| !side.run.results.contains_key(id) && side.tree.read(&id.file()).is_some();
    let missed: Vec<TestId> = plan.targets.iter().filter(is_missed).cloned().collect();
    if missed.is_empty() {
        return Ok(());
    }
    let run = project.run(&RunRequest { tests: Some(missed), deadline: None, ..side.request.clone() })?;
    for (id, result) in run.results {
        side.run.results.entry(id).or_insert(result);
    }
    side.run.loaded.extend(run.loaded);
    side.run.tampered.extend(run.tampered);
    Ok(())
}
