//! Memory: a failure that was seen before tries its fix first, and what the user did with a fix is learnt from.
//!
//! Invariant: memory only proposes and orders. A remembered fix meets the same proof, and no job fails for want of it.

use redgreen_core::{CheckName, EvidenceKind, FixState, Hypothesis, Investigator, Patch, PatchKind, Report, TestId};
use redgreen_runners::manifests::declares_dependencies;
use tracing::{debug, warn};

use crate::error::EngineError;
use crate::project::Project;
use crate::propose::coordinator::{FixCoordinator, ProofResult, Recalled, Submission};
use crate::propose::revert::revert_title;
use crate::store::{Fix, FixDetails, Store};
use crate::verify::VerifiedPatch;

/// A fingerprint is coarse, so one test collects many fixes that no longer fit. Each that does costs a run.
const MAX_TRIED: usize = 3;
/// How many of the failures that a fix has met are stored with it.
const MAX_FAILURES: usize = 100;

pub(crate) fn propose(coordinator: &FixCoordinator) -> Result<(), EngineError> {
    let project = coordinator.project;
    let is_dismissed = |fix: &Fix| project.job.dismissed.contains(&fix.patch_id());
    let mut fixes: Vec<&Fix> = coordinator.memory.0.iter().collect();
    // A dismissed fix goes first, so that no other takes its place.
    fixes.sort_by_cached_key(|fix| (!is_dismissed(fix), fix.state != FixState::Accepted));
    let mut tried = 0;
    for fix in fixes {
        let red = coordinator.still_red();
        let is_known = |id: &TestId| fix.about.fingerprints.contains(&coordinator.baseline.results[id].fingerprint());
        // A fix that release 0.1.0 has proven has met no rival.
        let is_trusted = fix.about.is_pinned || fix.state == FixState::Accepted || is_dismissed(fix);
        if tried == MAX_TRIED || !is_trusted || !red.iter().any(is_known) {
            continue;
        }
        let stored = Store::open(&project.job.host)?.patch_of_fix(fix)?;
        let Some(patch) = stored.rebased(|file| project.tree.read(file)).filter(|patch| !patch.is_empty()) else {
            debug!(fix = fix.id, "a remembered fix does not fit the files");
            continue;
        };
        tried += usize::from(!is_dismissed(fix));
        let is_all_red = fix.about.tests.iter().all(|test| red.contains(test));
        let is_same = patch == stored && is_all_red;
        // A lock file that follows its manifest is no hunk to cut out.
        let is_whole = is_same || patch.paths().any(declares_dependencies);
        // The change that it takes back may be meant this time. Nothing can run once a patch has mended all tests.
        let mut update = None;
        if fix.about.kind() == PatchKind::Revert {
            let tests: Vec<TestId> = red.iter().filter(|id| is_known(id)).cloned().collect();
            update = coordinator.find_update(&patch.reversed(), &tests)?;
        }
        let submission = Submission {
            title: title(coordinator, fix, &patch, is_all_red, is_same),
            patch,
            hypothesis: hypothesis(fix),
            minimal: if is_whole { fix.about.minimal.clone() } else { None },
        };
        let is_proven = matches!(coordinator.submit_as(fix.about.kind(), submission)?, ProofResult::Proven);
        debug!(fix = fix.id, is_proven, is_dismissed = is_dismissed(fix), "tried a remembered fix");
        let is_given_up = is_dismissed(fix) && fix.about.tests.iter().any(|test| coordinator.is_given_up(test));
        if !is_proven && !is_given_up {
            continue;
        }
        if let Some(update) = update {
            coordinator.suggest_update(update);
        }
        if is_same {
            let FixDetails { snapshot, breaking_change, .. } = fix.about.clone();
            coordinator.recall(Recalled { snapshot, breaking_change });
        }
    }
    Ok(())
}

fn hypothesis(fix: &Fix) -> Hypothesis {
    let (confidence, past) = match fix.state {
        FixState::Accepted => (0.8, "you applied"),
        _ => (0.7, "was proven"),
    };
    Hypothesis::new(Investigator::Memory, format!("An earlier fix fits again: {}", fix.about.title), confidence)
        .because(EvidenceKind::Memory, format!("this test has failed in this way before, and this fix {past}"))
}

/// A fix may be cut down to less than its title says, and a revert's title may name a commit.
fn title(coordinator: &FixCoordinator, fix: &Fix, patch: &Patch, is_all_red: bool, is_same: bool) -> String {
    if fix.about.kind() == PatchKind::Revert && !is_same {
        coordinator.past.title_of_revert(coordinator.project, patch).unwrap_or_else(|| revert_title(patch, None))
    } else if is_all_red || fix.hunks.len() == 1 {
        fix.about.title.clone()
    } else {
        "Apply an earlier fix".to_owned()
    }
}

/// Notes the fix that a job has proven. `operators` are those of the search that went into it.
pub(crate) fn learn(project: &Project, verified: &VerifiedPatch, report: &Report, operators: Vec<String>) {
    let met = || report.failures.iter().filter(|failure| verified.targets().contains(&failure.id)).take(MAX_FAILURES);
    let about = FixDetails {
        title: verified.title().to_owned(),
        kind: Some(verified.kind()),
        tests: met().map(|failure| failure.id.clone()).collect(),
        fingerprints: met().map(|failure| failure.fingerprint.clone()).collect(),
        operators,
        is_pinned: true,
        minimal: verified.checks().iter().find(|check| check.name == CheckName::Minimal).cloned(),
        snapshot: report.snapshot.clone(),
        breaking_change: report.breaking_change.clone(),
    };
    let Some(masked) = project.mask.data(&about) else { return };
    // If the store cannot be written, keeping the run says so.
    let store = Store::open(&project.job.host);
    if let Err(error) = store.and_then(|store| store.remember(project.mirror.root(), verified.patch(), &masked)) {
        warn!(%error, "the fix is not remembered");
    }
}
