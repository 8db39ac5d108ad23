//! Memory: a failure that was seen before tries its fix first, and what the user did with a fix is learnt from.
//!
//! Invariant: memory only proposes and orders. A remembered fix meets the same proof, and no job fails for want of it.

use std::collections::HashMap;

use redgreen_core::words::count;
use redgreen_core::{CheckName, EvidenceKind, FixState, Hypothesis, Investigator, Outcome, Patch, PatchKind};

use crate::history::revert_title;
use crate::session::Session;
use crate::store::{About, Fix};
use crate::tournament::{Entry, Tournament, Verdict};
use crate::{EngineError, Finished, Job, Store};

/// A fingerprint is coarse, so one test collects many fixes that no longer fit. Each that does costs a run.
const MAX_TRIED: usize = 3;
/// What one accepted fix multiplies its operator's odds by. An undone fix counts for nothing: to hold
/// it against its operator would put a worse patch in its place.
const HABIT: f64 = 1.6;
const MAX_HABITS: i32 = 3;

/// What is remembered of one workspace.
#[derive(Default)]
pub(crate) struct Memory(Vec<Fix>);

impl Memory {
    pub fn of(session: &Session) -> Memory {
        Memory(Store::open(&session.job.host).and_then(|store| store.fixes(session.mirror.root())).unwrap_or_default())
    }

    /// By how much each operator's odds are raised in this project.
    pub fn habits(&self) -> HashMap<String, f64> {
        let mut scores: HashMap<String, i32> = HashMap::new();
        for fix in &self.0 {
            let score = i32::from(fix.state == FixState::Accepted);
            fix.about.operators.iter().for_each(|operator| *scores.entry(operator.clone()).or_default() += score);
        }
        scores.into_iter().map(|(operator, score)| (operator, HABIT.powi(score.min(MAX_HABITS)))).collect()
    }
}

pub(crate) fn propose(tournament: &Tournament) -> Result<(), EngineError> {
    let session = tournament.session;
    let is_dismissed = |fix: &Fix| session.job.dismissed.contains(&fix.gist());
    let mut fixes: Vec<&Fix> = tournament.memory.0.iter().collect();
    // A dismissed fix goes first, so that no other takes its place.
    fixes.sort_by_cached_key(|fix| (!is_dismissed(fix), fix.state != FixState::Accepted));
    let mut tried = 0;
    for fix in fixes {
        let red = tournament.still_red();
        let is_known = |id| fix.about.fingerprints.contains(&tournament.baseline.results[id].fingerprint());
        if tried == MAX_TRIED || !red.iter().any(is_known) {
            continue;
        }
        let stored = Store::open(&session.job.host)?.patch_of_fix(fix)?;
        let Some(patch) = stored.rebased(|file| session.tree.read(file)).filter(|patch| !patch.is_empty()) else {
            continue;
        };
        tried += usize::from(!is_dismissed(fix));
        let About { title, snapshot, breaking_change, expectation, .. } = fix.about.clone();
        let (confidence, fate) =
            if fix.state == FixState::Accepted { (0.8, "you applied") } else { (0.7, "was proven") };
        let hypothesis =
            Hypothesis::new(Investigator::Memory, format!("An earlier fix fits again: {title}"), confidence)
                .because(EvidenceKind::Memory, format!("this test has failed in this way before, and this fix {fate}"));
        let is_all_red = fix.about.tests.iter().all(|test| red.contains(test));
        let is_same = patch == stored && is_all_red;
        let kind = fix.about.kind();
        // It may be cut down to less than its title says, and a revert's title may name a commit.
        let title = match kind {
            PatchKind::Revert if !is_same => {
                tournament.past.title_of_revert(session, &patch).unwrap_or_else(|| revert_title(&patch, None))
            }
            _ if is_all_red || fix.hunks.len() == 1 => title,
            _ => "Apply an earlier fix".to_owned(),
        };
        // A lock file that follows its manifest is no hunk to cut out.
        let is_whole = is_same || patch.paths().any(crate::impact::declares_dependencies);
        let minimal = is_whole.then(|| fix.about.minimal.clone()).flatten();
        let entry = Entry { title, patch, hypothesis, minimal };
        let is_proven = matches!(tournament.submit_as(kind, entry)?, Verdict::Proven);
        let is_given_up = is_dismissed(fix) && fix.about.tests.iter().any(|test| tournament.is_given_up(test));
        if (is_proven || is_given_up) && is_same {
            let expectation = expectation.and_then(|expectation| {
                let patch = Patch::from_diff(expectation.diff.as_bytes(), &|file| session.tree.read(file)).ok()?;
                Some(redgreen_core::Expectation { patch, ..expectation })
            });
            tournament.amend(move |report| {
                if report.snapshot == snapshot {
                    (report.breaking_change, report.expectation) = (breaking_change, expectation);
                }
            });
        }
    }
    Ok(())
}

/// Notes the fix that a job has proven. `operators` are those of the search that went into it.
pub(crate) fn learn(session: &Session, finished: &Finished, operators: Vec<String>) {
    let (Some(verified), report) = (&finished.verified, &finished.report) else { return };
    let met = || report.failures.iter().filter(|failure| verified.targets().contains(&failure.id)).take(100);
    let about = About {
        title: verified.title().to_owned(),
        kind: Some(verified.kind()),
        tests: met().map(|failure| failure.id.clone()).collect(),
        fingerprints: met().map(|failure| failure.fingerprint.clone()).collect(),
        operators,
        minimal: verified.checks().iter().find(|check| check.name == CheckName::Minimal).cloned(),
        snapshot: report.snapshot.clone(),
        breaking_change: report.breaking_change.clone(),
        expectation: report.expectation.clone(),
    };
    let Some(mut masked) = session.mask.data(&about) else { return };
    // A masked diff would write its mask into a test.
    if masked.expectation.as_ref().map(|it| &it.diff) != about.expectation.as_ref().map(|it| &it.diff) {
        masked.expectation = None;
    }
    // If the store cannot be written, keeping the run says so.
    let store = Store::open(&session.job.host);
    let _ = store.and_then(|store| store.remember(session.mirror.root(), verified.patch(), &masked));
}

/// Lists what is remembered of a workspace, or forgets it.
pub(crate) fn manage(job: &Job, clear: bool, finished: &mut Finished) -> Result<(), EngineError> {
    let (root, store) = (job.canonical_root()?, Store::open(&job.host)?);
    let fixes = |number| if number == 1 { count(1, "fix") } else { format!("{number} fixes") };
    if clear {
        let forgotten = fixes(store.clear_memory(&root)?);
        finished.end(Outcome::Cleaned, format!("Forgot {forgotten} and the last green state of {}.", root.display()));
    } else {
        finished.report.memory = store.fixes(&root)?.into_iter().map(Fix::listed).collect();
        let known = fixes(finished.report.memory.len());
        finished.end(Outcome::Listed, format!("redgreen remembers {known} for {}.", root.display()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_rise_with_accepted_fixes_and_do_not_sink_with_undone_ones() {
        use FixState::{Accepted, Offered, Undone};
        let fix = |(operator, state): (&str, FixState)| {
            let about = About { operators: vec![operator.to_owned()], ..About::default() };
            Fix { id: 0, at: 0, state, hunks: Default::default(), about }
        };
        let past = [[("guard", Accepted); 9].as_slice(), &[("name", Accepted), ("number", Offered), ("order", Undone)]];
        let habits = Memory(past.concat().into_iter().map(fix).collect()).habits();
        assert_eq!(["guard", "name", "number", "order"].map(|it| habits[it]), [3, 1, 0, 0].map(|it| HABIT.powi(it)));
    }
}
