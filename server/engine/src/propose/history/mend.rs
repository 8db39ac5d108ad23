//! Mends a breaking change: in a way that keeps its intent if there is one, and else by taking just it back.

use std::collections::HashSet;
use std::time::Duration;

use redgreen_core::{CheckName, EvidenceKind, Hypothesis, Investigator, Patch, PatchKind, RelPath, TestId};
use redgreen_runners::Role;
use tracing::debug;

use super::breakage::Breakage;
use super::culprit::{narrow, tokens};
use super::runner::StateRunner;
use crate::error::EngineError;
use crate::locate::{Group, Site};
use crate::project::delta_debug::lines_of;
use crate::project::tree::parse;
use crate::propose::complete;
use crate::propose::coordinator::{FixCoordinator, MAX_GUARDS, MAX_WIDENINGS, ProofResult, Refusal, Submission};
use crate::propose::revert::revert_title;
use crate::propose::search::{PinnedCandidate, Search, SearchContext};

/// Unless a change grew the code by this many tokens, a revert loses little work, and is likelier than a searched edit.
const WORTH_KEEPING: usize = 6;
/// The search inside a change has few statements to try.
const SEARCH_TIME: Duration = Duration::from_secs(4);
const CONFIDENCE: f64 = 0.85;

pub(super) enum Mending {
    /// A patch is proven, or none is wanted any more.
    Settled,
    /// Why the change could not be taken back.
    Failed(String),
}

pub(super) fn mend(runner: &StateRunner, broken: &Breakage) -> Result<Mending, EngineError> {
    let coordinator = runner.coordinator;
    if runner.outside_budget(|| complete::finish(coordinator, &broken.change, &broken.summary))? {
        return Ok(Mending::Settled);
    }
    let Some(undo) = &broken.undo else {
        return Ok(Mending::Failed("the time ran out before it was told apart from the other changes".to_owned()));
    };
    if broken.tests.iter().all(|test| coordinator.is_given_up(test)) {
        return Ok(Mending::Settled);
    }
    if undo.paths().any(|file| coordinator.project.suite.role(file) != Role::Source) {
        return Ok(Mending::Failed("it is a change to the tests, which no fix may undo".to_owned()));
    }
    if search_inside(coordinator, broken, undo)? {
        return Ok(Mending::Settled);
    }
    suggest_update(coordinator, broken)?;
    revert(runner, broken, undo.clone())
}

/// Submits the revert. If it breaks tests that passed in the green state, more of the change is taken back.
fn revert(runner: &StateRunner, broken: &Breakage, mut undo: Patch) -> Result<Mending, EngineError> {
    let mut guards = Vec::new();
    let mut widenings = 0;
    loop {
        let submission = Submission {
            title: revert_title(&undo, broken.commit.as_ref()),
            patch: undo.clone(),
            hypothesis: broken.hypothesis.clone(),
            minimal: Some(CheckName::Minimal.satisfied("each change that it takes back is needed")),
        };
        let result = runner.outside_budget(|| runner.coordinator.submit_as(PatchKind::Revert, submission))?;
        let ProofResult::Refused(Refusal { why, broken: lost, .. }) = result else { return Ok(Mending::Settled) };
        let lost: Vec<TestId> = lost.into_iter().filter(|id| !guards.contains(id)).take(MAX_GUARDS).collect();
        if lost.is_empty() || widenings >= MAX_WIDENINGS || runner.is_out_of_budget() {
            return Ok(Mending::Failed(why));
        }
        debug!(tests = lost.len(), "the revert breaks other tests, so it is widened");
        guards.extend(lost);
        let green = runner.run(&broken.green, &guards)?;
        if !guards.iter().all(|id| green.is_green(id)) {
            return Ok(Mending::Failed(why));
        }
        let wider = narrow(runner, &Patch::default(), &broken.green, &broken.tests, &guards)?;
        if !wider.is_minimal || wider.undo == undo {
            return Ok(Mending::Failed(why));
        }
        undo = wider.undo;
        widenings += 1;
    }
}

/// The lines that a revert deletes, if it brings no statement back. Those that it only indents anew are not among them.
fn removals(undo: &Patch) -> Vec<(&RelPath, u32)> {
    let mut removals = Vec::new();
    for (file, change) in undo.files() {
        let text = change.text_before();
        for edit in change.edits() {
            let lines: Vec<u32> = if edit.range.is_empty() { Vec::new() } else { lines_of(&text, &edit).collect() };
            let kept: HashSet<&str> = edit.text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
            if !kept.is_subset(&lines.iter().map(|&line| text.line(line).trim()).collect()) {
                return Vec::new();
            }
            removals.extend(
                lines.into_iter().filter(|&line| !kept.contains(text.line(line).trim())).map(|line| (file, line)),
            );
        }
    }
    removals
}

/// Searches the hunks that a revert would touch, and the new functions that the failing test runs, for a small mistake.
fn search_inside(coordinator: &FixCoordinator, broken: &Breakage, undo: &Patch) -> Result<bool, EngineError> {
    let project = coordinator.project;
    let tree = &coordinator.project.tree;
    let Some(group) = coordinator.groups.iter().find(|group| broken.tests.contains(&group.failures[0])) else {
        return Ok(false);
    };
    let sites = sites_to_search(coordinator, broken, undo, group);
    if sites.is_empty() {
        return Ok(false);
    }
    debug!(sites = sites.len(), "searching inside the breaking change");
    let mut failures = group.failures.clone();
    failures.retain(|id| {
        broken.tests.contains(id) && project.suite.runner_of(id) == project.suite.runner_of(&group.failures[0])
    });
    let groups = vec![Group { failures, sites, fails_alone: group.fails_alone }];
    let context = SearchContext::new(project, tree, coordinator.baseline, &groups);
    let mut search = Search::new(project, tree, coordinator.baseline, &context, groups, None);
    // Starting its workers costs about a run.
    let start = Duration::from_secs_f64(coordinator.trial_seconds() * 2.0);
    let time = (SEARCH_TIME + start).min(project.settings.budget);
    let challenged = search.find_pinned(coordinator, &Patch::default(), time)?;
    drop(search);
    let Some(PinnedCandidate { survivor, contender, pinned }) = challenged else { return Ok(false) };
    let patch = contender.patch;
    let run = coordinator.trial(&patch, &coordinator.still_red())?;
    if !broken.tests.iter().all(|id| run.is_green(id)) {
        return Ok(false);
    }
    // Such an edit is offered as a revert, and so has the same alternative.
    if coordinator.is_revert(&patch) {
        suggest_update(coordinator, broken)?;
    }
    let hypothesis =
        Hypothesis::new(Investigator::History, format!("The change to {} has a slip in it", survivor.file), CONFIDENCE)
            .because(EvidenceKind::History, &broken.summary);
    let minimal = Some(CheckName::Minimal.satisfied("one change"));
    let submission = Submission { title: contender.title, patch, hypothesis, minimal };
    Ok(coordinator.submit_pinned(submission, pinned)?.is_proven())
}

/// The suspects inside the change. None if a revert would lose too little for a search to be worth it.
fn sites_to_search(coordinator: &FixCoordinator, broken: &Breakage, undo: &Patch, group: &Group) -> Vec<Site> {
    let tree = &coordinator.project.tree;
    // The statement that a revert needs may be only the one that uses the new code around it.
    let around = broken.hunks.rebased(|file| tree.read(file)).unwrap_or_else(|| undo.clone());
    let mut lines = Vec::new();
    let mut added = 0;
    let mut removed = 0;
    for (file, change) in around.files() {
        let text = change.text_before();
        for edit in change.edits() {
            added += tokens(file, &text.as_str()[edit.range.clone()]).len();
            removed += tokens(file, &edit.text).len();
            lines.push((file, lines_of(&text, &edit)));
        }
    }
    let before: Vec<_> =
        broken.change.files().map(|(file, change)| (file, parse(file, change.before.as_ref()))).collect();
    let is_new = |site: &Site| {
        let lacks = |source: &redgreen_syntax::Source| {
            site.function.as_ref().is_some_and(|own| source.functions().iter().all(|old| old.name != own.name))
        };
        before.iter().any(|(file, source)| *file == site.file() && source.as_ref().is_none_or(lacks))
    };
    let is_inside = |site: &&Site| {
        is_new(site)
            || lines
                .iter()
                .any(|(file, at)| *file == site.file() && site.line() <= *at.end() && at.start() <= site.lines.end())
    };
    // Tests that pass without a new statement accept any edit that switches it off, which is a revert in disguise.
    // Only one that raises is worth mending.
    let removed_lines = removals(undo);
    let frames = coordinator.baseline.results[&group.failures[0]].frames();
    let is_dispensable = |site: &Site| {
        let raises = frames.iter().any(|frame| frame.file == *site.file() && site.lines.contains(&frame.line));
        !raises && removed_lines.contains(&(site.file(), site.line()))
    };
    let sites: Vec<Site> = group.sites.iter().filter(is_inside).filter(|site| !is_dispensable(site)).cloned().collect();
    if added < removed + WORTH_KEEPING && !sites.iter().any(is_new) {
        return Vec::new();
    }
    sites
}

fn suggest_update(coordinator: &FixCoordinator, broken: &Breakage) -> Result<(), EngineError> {
    if let Some(update) = coordinator.find_update(&broken.change, &broken.tests)? {
        coordinator.suggest_update(update);
    }
    Ok(())
}
