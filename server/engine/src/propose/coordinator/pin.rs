//! Has each patch that is handed in challenged.

use std::collections::BTreeSet;

use redgreen_core::{Investigator, Patch, Signal, TestId, TestResult};
use redgreen_repair::Addition;

use super::own_tests::OwnTests;
use super::{FixCoordinator, Refusal};
use crate::challenge::{Challenge, Contender, Origin, Pinned, Verdict};
use crate::error::EngineError;
use crate::trial::{TrialMode, TrialRunner};

/// The score of a candidate of the search beside a model's patch, which has 1. It is a rival, and never leads.
const SEARCHED_SCORE: f64 = 0.2;
/// The doubts that a model can answer with a test, as the user can with an answer.
pub(super) const ANSWERABLE: [Signal; 5] =
    [Signal::ChangesArgument, Signal::NewCrash, Signal::HidesError, Signal::ChangesPassingCall, Signal::HasRival];

pub(super) enum Challenged {
    Pinned(Pinned),
    Doubted(Refusal),
}

/// What a model has to say for its fix.
#[derive(Default)]
pub(super) struct Defence {
    pub own_tests: OwnTests,
    /// The doubts that it has been told about this very code.
    pub heard: BTreeSet<Signal>,
}

impl FixCoordinator<'_> {
    /// Whether a patch takes the code back to what it was, or carries the user's rename through.
    pub fn is_known_change(&self, patch: &Patch) -> bool {
        self.past.only_reverts(self.project, patch) || self.past.is_completion(self.project, patch)
    }

    /// Whether a patch takes back a change of the user's.
    pub fn is_revert(&self, patch: &Patch) -> bool {
        self.past.title_of_revert(self.project, patch).is_some()
    }

    /// Challenges a patch that a model has written or that is remembered, with the proven patch. It turns `tests` green.
    pub(super) fn challenge(
        &self,
        who: Investigator,
        title: String,
        whole: &Patch,
        tests: &[TestId],
        defence: &Defence,
    ) -> Result<Challenged, EngineError> {
        let whole = &self.code_of(whole);
        let mended: BTreeSet<TestId> = tests.iter().cloned().collect();
        let mut own = Contender::new(title, whole.clone(), Origin::Written, mended, self.baseline);
        own.adds = Addition::Condition;
        if !defence.own_tests.pinning.is_empty() {
            own.confirmations = usize::from(defence.heard.contains(&Signal::ChangesPassingCall));
            own.accepted.extend(&defence.heard);
        }
        let mut contenders = self.passing_too(self.searched_rivals(&own), &defence.own_tests)?;
        contenders.insert(0, own);

        let project = self.project;
        let is_of_same_runner = |id: &TestId| project.suite.runner_of(id) == project.suite.runner_of(&tests[0]);
        let mut passing: Vec<&TestResult> = self.baseline.passes().filter(|it| is_of_same_runner(&it.id)).collect();
        passing.retain(|test| whole.paths().any(|file| !test.coverage.lines(file).is_empty()));
        passing.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let mut ids: Vec<TestId> = tests.iter().filter(|id| is_of_same_runner(id)).cloned().collect();
        ids.extend(passing.iter().map(|test| test.id.clone()));
        let mut runner = TrialRunner::new(project, &project.tree, &ids).sharing(&self.workers);
        let mut challenge = Challenge {
            runner: &mut runner,
            run: self.baseline,
            passing: &passing,
            mode: if project.runs.allows_workers() { TrialMode::SWAP } else { TrialMode::Cold },
            vocabulary: None,
            answers: self.answers,
            mask: &project.mask,
            cancel: &project.job.cancel,
        };
        let challenged = challenge.judge(contenders)?;
        runner.release();
        let own = &challenged.contenders[0];
        self.note_survivors(&Patch::default(), std::slice::from_ref(own));
        match challenged.verdict {
            Verdict::Pinned(contender, pinned) if contender.patch == *whole => return Ok(Challenged::Pinned(pinned)),
            // The search finds a remembered fix again, and its rivals with it.
            Verdict::Open(choice) if who != Investigator::Memory => self.note_open_choice(&Patch::default(), choice),
            _ => {}
        }
        let doubt = own.chief_doubt().map_or("another change mends more", |doubt| doubt.text.trim_end_matches('.'));
        let mut refusal =
            Refusal { why: format!("it makes the test pass, but is not confirmed. {doubt}"), ..Refusal::default() };
        let standing = own.standing_doubts();
        if standing.iter().all(|doubt| ANSWERABLE.contains(&doubt.signal)) {
            refusal.doubts = standing.into_iter().map(|doubt| (doubt.signal, doubt.text.clone())).collect();
        }
        Ok(Challenged::Doubted(refusal))
    }

    /// A change that fails the tests of a fix is no rival of it.
    fn passing_too(&self, mut rivals: Vec<Contender>, tests: &OwnTests) -> Result<Vec<Contender>, EngineError> {
        if tests.all.is_empty() {
            return Ok(rivals);
        }
        let project = self.project;
        let request =
            |rival: &Contender| project.request(&project.tree.with(&tests.patch.then(&rival.patch)), &tests.all);
        let mut runs = project.run_all(&rivals.iter().map(request).collect::<Vec<_>>())?.into_iter();
        rivals.retain(|_| runs.next().is_some_and(|run| tests.all.iter().all(|id| run.is_green(id))));
        Ok(rivals)
    }

    /// The search's candidates for the same tests against which nothing counts but each other.
    fn searched_rivals(&self, own: &Contender) -> Vec<Contender> {
        let challenges = self.challenges.lock();
        let choices = challenges.open.iter().filter(|(earlier, _)| earlier.is_empty());
        let mut rivals = Vec::new();
        for candidate in choices.flat_map(|(_, choice)| &choice.candidates) {
            let is_sound = candidate.chief_doubt().is_none_or(|doubt| doubt.signal >= Signal::HasRival);
            if is_sound && candidate.origin != Origin::Written && candidate.mended.is_superset(&own.mended) {
                rivals.push(Contender {
                    score: SEARCHED_SCORE,
                    mended: own.mended.clone(),
                    confirmations: 0,
                    accepted: BTreeSet::new(),
                    doubts: Vec::new(),
                    ..candidate.clone()
                });
            }
        }
        rivals
    }
}
