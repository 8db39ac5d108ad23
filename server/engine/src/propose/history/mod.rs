//! The history investigator: finds the smallest change since the tests passed that breaks them, and mends it.
//!
//! Invariants: the user's index, HEAD and stash are only read. Where history is unlikely to help, as for a test that is
//! newer than the code, it starts no run until the search has had its turn.

mod blame;
mod culprit;
mod expectation;
mod inquiry;
mod repair;
mod signature;
mod timeline;

use std::cell::Cell;
use std::time::Duration;

use redgreen_core::words::{count, list};
use redgreen_core::{
    BreakingChange, Commit, Evidence, EvidenceKind, Expectation, Hypothesis, Investigator, Location, Patch, Stage,
    TestId,
};
use redgreen_runners::Role;

use self::culprit::{Culprit, narrow};
use self::inquiry::Inquiry;
use self::timeline::{Boundary, Found, Timeline};
use crate::error::EngineError;
use crate::locate::{Mark, Support};
use crate::project::delta_debug::{hunks, lines_of};
use crate::project::secrets::is_env_file;
use crate::propose::coordinator::FixCoordinator;

/// How many separate breaking changes are looked for.
const MAX_BREAKS: usize = 4;
/// The confidence that a change broke the test, which is also history's share of the cores: while an earlier state had
/// the test, and once it has passed there.
const LIKELY: f64 = 0.55;
const SHOWN: f64 = 0.8;
/// The search's head start where history is unlikely to help, beside three runs of the suite.
const HEAD_START: Duration = Duration::from_secs(3);

/// A change that breaks some tests.
struct Break {
    tests: Vec<TestId>,
    commit: Option<Commit>,
    summary: String,
    hypothesis: Hypothesis,
    /// Leads back to the last green state.
    green: Patch,
    /// All that changed from there to the first red state.
    change: Patch,
    /// The hunks of the red state that matter, taken back.
    hunks: Patch,
    /// The smallest patch of the project's tree that takes it back. `None` if the time ran out before it was found.
    undo: Option<Patch>,
}

/// Names the breaking change, and proposes nothing.
pub(crate) fn explain(coordinator: &FixCoordinator) -> Result<(), EngineError> {
    investigate(coordinator, false)
}

pub(crate) fn propose(coordinator: &FixCoordinator) -> Result<(), EngineError> {
    investigate(coordinator, true)
}

fn investigate(coordinator: &FixCoordinator, mend: bool) -> Result<(), EngineError> {
    let _turn = coordinator.history_turn();
    let project = coordinator.project;
    let inquiry = Inquiry::new(coordinator);
    let timeline = Timeline::read(&inquiry)?;
    blame::mark(coordinator, &timeline.to_head, &timeline.commits);
    let (mut open, has_waited) = (inquiry.tests.clone(), Cell::new(false));
    for round in 0..MAX_BREAKS {
        let red = coordinator.still_red();
        open.retain(|id| red.contains(id));
        let Some(first) = open.first().filter(|_| !coordinator.is_over()) else { break };
        let title = match (round, inquiry.tests.len()) {
            (0, 1) => "A recent change broke the test".to_owned(),
            (0, _) => "A recent change broke the tests".to_owned(),
            _ => format!("Another change broke `{}`", first.short()),
        };
        let claim = |confidence| Hypothesis::new(Investigator::History, &title, confidence);
        let before_run = |is_likely: bool| {
            if is_likely {
                coordinator.history_takes_cores(LIKELY);
                project.job.events.stage(Stage::History);
                coordinator.add_hypothesis(
                    claim(LIKELY).because(EvidenceKind::History, "an earlier state has this test, and other code"),
                );
                return;
            }
            coordinator.history_stands_back();
            if !has_waited.replace(true) {
                coordinator.await_search(HEAD_START + Duration::from_secs_f64(coordinator.baseline.seconds * 3.0));
            }
        };
        let boundary = match timeline.search(&open, &before_run)? {
            Found::Boundary(boundary) => boundary,
            Found::Nothing(tried) => {
                tried.into_iter().for_each(|tried| coordinator.add_hypothesis(claim(0.0).refuted(tried)));
                break;
            }
        };
        coordinator.history_takes_cores(SHOWN);
        coordinator.past.note_green(&boundary.green);
        let passed = claim(SHOWN)
            .because(EvidenceKind::History, format!("`{}` passed at {}", boundary.tests[0].short(), boundary.since));
        coordinator.add_hypothesis(passed.clone());
        open.retain(|id| !boundary.tests.contains(id));
        let Some(broken) = name(&inquiry, boundary, passed)? else { continue };
        match mend.then(|| repair::mend(&inquiry, &broken)).transpose()? {
            Some(Some(why)) => {
                let text = format!("taking it back is no fix: {why}");
                coordinator.add_hypothesis(broken.hypothesis.because(EvidenceKind::Experiment, text));
            }
            Some(None) => {
                let proven = coordinator.proven();
                if proven.is_some_and(|proven| broken.tests.iter().any(|id| proven.targets().contains(id))) {
                    coordinator.add_hypothesis(broken.hypothesis.confirmed());
                    open.extend(broken.tests);
                }
            }
            None => {}
        }
    }
    Ok(())
}

/// Narrows a boundary to its breaking change, and reports that. `None` if the tests prove to pass without any change.
fn name(inquiry: &Inquiry, boundary: Boundary, claim: Hypothesis) -> Result<Option<Break>, EngineError> {
    let (coordinator, tree) = (inquiry.coordinator, &inquiry.coordinator.project.tree);
    let Boundary { green, red, mut tests, .. } = boundary.clone();
    let is_steady =
        |id: &TestId| coordinator.groups.iter().any(|it| it.fails_alone == Some(true) && it.failures[0] == *id);
    if !red.is_empty() || !tests.iter().any(is_steady) {
        // A test that passes on the red side too was broken later, or fails only among other tests.
        let run = inquiry.run(&red, &[])?;
        tests.retain(|id| !run.is_green(id));
    }
    if tests.is_empty() {
        coordinator.add_hypothesis(claim.refuted("run alone, the test passes without any change"));
        return Ok(None);
    }
    let culprit = narrow(inquiry, (&red, &green), &tests, &[])?;
    let commit = boundary.commit().cloned();
    let undo = undo_now(inquiry, &boundary, &culprit, &tests)?;

    let places: Vec<_> = match &undo {
        Some(undo) => lines_changed(undo),
        None => lines_changed(&culprit.undo)
            .into_iter()
            .map(|(file, lines)| (file.clone(), blame::moved(&red, &file, lines)))
            .collect(),
    };
    let locations: Vec<Location> =
        places.iter().map(|(file, lines)| Location { file: file.clone(), line: *lines.start() }).collect();
    let source = boundary.source();
    let broken = if let [only] = &tests[..] { format!("`{}`", only.short()) } else { count(tests.len(), "test") };
    let summary = match culprit.is_minimal {
        true => format!("the change at {} {source} breaks {broken}", list(&locations)),
        false => {
            format!("a change {source} breaks {broken}; the time ran out with {} left", count(locations.len(), "hunk"))
        }
    };
    for (file, lines) in places.into_iter().filter(|_| culprit.is_minimal) {
        let Some(code) = tree.source(&file).filter(|_| coordinator.project.suite.role(&file) == Role::Source) else {
            continue;
        };
        let text = format!("this change {source} breaks the test; it passed at {}", boundary.since);
        let evidence = Evidence { kind: EvidenceKind::History, text };
        coordinator.mark(Mark {
            source: code,
            lines,
            tests: tests.clone(),
            evidence,
            lift: 0.9,
            support: Support::Experiment,
        });
    }
    let runs = inquiry.runs();
    let how = format!("{summary}, as found among {} in {}", count(culprit.among, "change"), count(runs, "run"));
    let hypothesis = Hypothesis { confidence: 0.9, ..claim.because(EvidenceKind::History, how) };
    coordinator.add_hypothesis(hypothesis.clone());
    let found = BreakingChange {
        summary: redgreen_core::words::sentence(&summary),
        commit: commit.clone(),
        locations,
        diff: culprit.undo.only(|file, _| !is_env_file(file.name())).reversed().to_readable_diff(),
        runs,
    };
    coordinator.note_breaking_change(found);
    let change = green.reversed().then(&red);
    Ok(Some(Break { tests, commit, summary, hypothesis, green, change, hunks: culprit.hunks, undo }))
}

/// Moves the undoing to the project's tree. If later changes are in its way, they are narrowed along with it.
fn undo_now(
    inquiry: &Inquiry,
    boundary: &Boundary,
    culprit: &Culprit,
    tests: &[TestId],
) -> Result<Option<Patch>, EngineError> {
    if !culprit.is_minimal || boundary.red.is_empty() {
        return Ok(culprit.is_minimal.then(|| culprit.undo.clone()));
    }
    let tree = &inquiry.coordinator.project.tree;
    if let Some(undo) = culprit.undo.rebased(|file| tree.read(file)).filter(|undo| !undo.is_empty()) {
        let run = inquiry.run(&undo, &[])?;
        if tests.iter().all(|id| run.is_green(id)) {
            // Later changes may have made a part of it needless.
            let now = narrow(inquiry, (&Patch::default(), &undo), tests, &[])?;
            return Ok(now.is_minimal.then_some(now.undo));
        }
    }
    let now = narrow(inquiry, (&Patch::default(), &boundary.green), tests, &[])?;
    Ok(now.is_minimal.then_some(now.undo))
}

fn lines_changed(patch: &Patch) -> Vec<(redgreen_core::RelPath, std::ops::RangeInclusive<u32>)> {
    let lines = |piece: crate::project::delta_debug::Piece| {
        let text = patch.get(&piece.file).map(|change| change.text_before());
        (piece.file, text.zip(piece.edit).map_or(1..=1, |(text, edit)| lines_of(&text, &edit)))
    };
    hunks(patch).into_iter().map(lines).collect()
}

/// Enters the test investigator's view of a breaking change.
fn suggest(coordinator: &FixCoordinator, expectation: Expectation) {
    let Expectation { old, new, file, line, .. } = &expectation;
    let text = format!("the test passes with {new} in place of {old} at {file}:{line}");
    let title = "The change was meant, and the test is out of date";
    coordinator.add_hypothesis(Hypothesis::new(Investigator::Test, title, 0.4).because(EvidenceKind::Experiment, text));
    coordinator.note_expectation(expectation);
}
