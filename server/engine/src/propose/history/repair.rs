//! Mends a breaking change: in a way that keeps its intent if there is one, and else by taking just it back.

use std::collections::HashSet;
use std::time::Duration;

use redgreen_core::{CheckName, EvidenceKind, Hypothesis, Investigator, Patch, PatchKind, RelPath, Stats, TestId};
use redgreen_runners::Role;

use super::culprit::{narrow, tokens};
use super::inquiry::Inquiry;
use super::{Break, expectation, signature};
use crate::error::EngineError;
use crate::locate::{Group, Site};
use crate::project::delta_debug::lines_of;
use crate::project::tree::parse;
use crate::propose::coordinator::{FixCoordinator, MAX_GUARDS, MAX_WIDENINGS, ProofResult, Refusal, Submission};
use crate::propose::revert::{rename, revert_title};
use crate::propose::search::{Search, SearchContext, Summary};

/// Unless a change grew the code by this many tokens, a revert loses little work, and is likelier than a searched edit.
const WORTH_KEEPING: usize = 6;
/// The search inside a change has few statements to try.
const SEARCH_TIME: Duration = Duration::from_secs(4);

/// Returns why the change could not be taken back, if nothing has mended it.
pub(super) fn mend(inquiry: &Inquiry, broken: &Break) -> Result<Option<String>, EngineError> {
    let coordinator = inquiry.coordinator;
    if inquiry.unbilled(|| finish_it(coordinator, broken))? {
        return Ok(None);
    }
    let Some(undo) = &broken.undo else {
        return Ok(Some("the time ran out before it was told apart from the other changes".to_owned()));
    };
    if broken.tests.iter().all(|test| coordinator.is_given_up(test)) {
        return Ok(None);
    }
    if undo.paths().any(|file| coordinator.project.suite.role(file) != Role::Source) {
        return Ok(Some("it is a change to the tests, which no fix may undo".to_owned()));
    }
    if search_inside(coordinator, broken, undo)? {
        return Ok(None);
    }
    if let Some(expectation) = expectation::update(coordinator, &broken.tests[0])? {
        super::suggest(coordinator, expectation);
    }
    let (mut undo, mut guards) = (undo.clone(), Vec::new());
    for widenings in 0.. {
        let minimal = Some(CheckName::Minimal.satisfied("each change that it takes back is needed"));
        let title = revert_title(&undo, broken.commit.as_ref());
        let entry = Submission { title, patch: undo.clone(), hypothesis: broken.hypothesis.clone(), minimal };
        let ProofResult::Refused(Refusal { why, broken: lost, .. }) =
            inquiry.unbilled(|| coordinator.submit_as(PatchKind::Revert, entry))?
        else {
            break;
        };
        let lost: Vec<TestId> = lost.into_iter().filter(|id| !guards.contains(id)).take(MAX_GUARDS).collect();
        guards.extend(lost.iter().cloned());
        let widen = !lost.is_empty() && widenings < MAX_WIDENINGS && !inquiry.is_spent();
        let spared = widen.then(|| inquiry.run(&broken.green, &guards)).transpose()?;
        if !spared.is_some_and(|run| guards.iter().all(|id| run.is_green(id))) {
            return Ok(Some(why));
        }
        let wider = narrow(inquiry, (&Patch::default(), &broken.green), &broken.tests, &guards)?;
        if !wider.is_minimal || wider.undo == undo {
            return Ok(Some(why));
        }
        undo = wider.undo;
    }
    Ok(None)
}

/// Carries a rename or a new signature through to the places that it missed.
fn finish_it(coordinator: &FixCoordinator, broken: &Break) -> Result<bool, EngineError> {
    let (project, tree) = (coordinator.project, &coordinator.project.tree);
    let files: Vec<RelPath> = project.mirror.files().iter().filter(|file| project.is_own_code(file)).cloned().collect();
    let results = || broken.tests.iter().map(|id| &coordinator.baseline.results[id]);
    let enter = |title: String, claim: String, patch: Patch| {
        let hypothesis =
            Hypothesis::new(Investigator::History, claim, 0.85).because(EvidenceKind::History, &broken.summary);
        Ok::<_, EngineError>(matches!(
            coordinator.submit_as(PatchKind::Completion, Submission { title, patch, hypothesis, minimal: None })?,
            ProofResult::Proven
        ))
    };
    for rename in rename::renames(&broken.hunks).into_iter().take(3) {
        let (old, new) = (&rename.old, &rename.new);
        // Something else may have the same name, so the second try keeps to the lines in the failure's stack.
        let in_stack = |file: &RelPath, line| {
            results().flat_map(|test| test.frames()).any(|at| at.file == *file && at.line == line)
        };
        let mut patches = vec![rename.finish(tree, &files, &|_, _| true), rename.finish(tree, &files, &in_stack)];
        patches.dedup();
        for patch in patches.into_iter().filter(|patch| !patch.is_empty()) {
            if enter(
                format!("Finish renaming `{old}` to `{new}`"),
                format!("The rename of `{old}` missed a use"),
                patch,
            )? {
                let mended = tree.with(coordinator.proven().as_ref().map_or(&Patch::default(), |it| it.patch()));
                let left = rename.finish(&mended, &files, &|_, _| true);
                if let Some(place) = left.first_change() {
                    coordinator
                        .warn(format!("`{old}` also stands at {place}, where no failing test needs it changed."));
                }
                return Ok(true);
            }
        }
        let test = &broken.tests[0];
        let in_test = rename.finish(tree, &[test.file()], &|_, _| true);
        if let Some(place) = in_test.first_change()
            && coordinator.trial(&in_test, std::slice::from_ref(test))?.is_green(test)
        {
            super::suggest(coordinator, expectation::offer(test, in_test, place.line, (old.clone(), new.clone())));
        }
    }
    for signature in signature::changed(&broken.change, &broken.hunks).into_iter().take(3) {
        let name = &signature.callee;
        for patch in signature.repairs(tree, &files, &broken.change) {
            let claim = format!("The new signature of `{name}` missed a call");
            if enter(format!("Call `{name}` by its new signature"), claim, patch)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// The lines that a revert deletes, if it brings no statement back. Those that it only indents anew are not among them.
fn removals(undo: &Patch) -> Vec<(&RelPath, u32)> {
    let mut removals = Vec::new();
    for (file, change) in undo.files() {
        let text = change.text_before();
        for edit in change.edits() {
            let lines = || lines_of(&text, &edit).filter(|_| !edit.range.is_empty());
            let kept: HashSet<&str> = edit.text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
            if !kept.is_subset(&lines().map(|line| text.line(line).trim()).collect()) {
                return Vec::new();
            }
            removals.extend(lines().filter(|&line| !kept.contains(text.line(line).trim())).map(|line| (file, line)));
        }
    }
    removals
}

/// Searches the hunks that a revert would touch, and the new functions that the failing test runs, for a slip.
fn search_inside(coordinator: &FixCoordinator, broken: &Break, undo: &Patch) -> Result<bool, EngineError> {
    let (project, tree) = (coordinator.project, &coordinator.project.tree);
    let Some(group) = coordinator.groups.iter().find(|group| broken.tests.contains(&group.failures[0])) else {
        return Ok(false);
    };
    // The statement that a revert needs may be only the one that uses the new code around it.
    let around = broken.hunks.rebased(|file| tree.read(file)).unwrap_or_else(|| undo.clone());
    let (mut lines, mut added, mut removed) = (Vec::new(), 0, 0);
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
    if sites.is_empty() || (added < removed + WORTH_KEEPING && !sites.iter().any(is_new)) {
        return Ok(false);
    }
    let mut failures = group.failures.clone();
    failures.retain(|id| {
        broken.tests.contains(id) && project.suite.runner_of(id) == project.suite.runner_of(&group.failures[0])
    });
    let groups = vec![Group { failures, sites, fails_alone: group.fails_alone }];
    let ground = SearchContext::new(project, tree, coordinator.baseline, &groups);
    let mut search = Search::new(project, tree, coordinator.baseline, &ground, groups, None);
    // Starting its workers costs about a run.
    let start = Duration::from_secs_f64(coordinator.trial_seconds() * 2.0);
    let (mut time, mut stats) = ((SEARCH_TIME + start).min(project.settings.budget), Stats::default());
    let leads = search.advance(&mut time, &mut stats)?;
    search.finish(&mut Summary::default());
    coordinator.add_trials(stats);
    let Some(lead) = leads.first() else { return Ok(false) };
    let patch = tree.edit(&lead.file, &lead.candidate.edits).unwrap_or_default();
    let run = coordinator.trial(&patch, &coordinator.still_red())?;
    if !broken.tests.iter().all(|id| run.is_green(id)) {
        return Ok(false);
    }
    let hypothesis =
        Hypothesis::new(Investigator::History, format!("The change to {} has a slip in it", lead.file), 0.85)
            .because(EvidenceKind::History, &broken.summary);
    let minimal = Some(CheckName::Minimal.satisfied("one change"));
    Ok(matches!(
        coordinator.submit(Submission { title: lead.candidate.title.clone(), patch, hypothesis, minimal })?,
        ProofResult::Proven
    ))
}
