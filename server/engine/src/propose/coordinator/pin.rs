//! Has each patch that is handed in challenged, and keeps the choices that stay open.

use std::collections::BTreeSet;

use redgreen_core::{Investigator, Patch, Signal, Survivor, TestId, TestResult, Unconfirmed};
use redgreen_repair::Addition;

use super::FixCoordinator;
use crate::challenge::{AskedQuestion, Challenge, Contender, MAX_SHOWN, OpenChoice, Origin, Pinned, Verdict};
use crate::error::EngineError;
use crate::project::delta_debug::lines_of;
use crate::trial::{TrialMode, TrialRunner};
use crate::verify::VerifiedPatch;

/// The score of a candidate of the search beside a model's patch, which has 1. It is a rival, and never leads.
const SEARCHED_SCORE: f64 = 0.2;
const MAX_LISTED_SURVIVORS: usize = 30;

#[derive(Default)]
pub(super) struct Challenges {
    /// Each with the proven patch on top of which its candidates were found.
    open: Vec<(Patch, OpenChoice)>,
    /// Each with its own patch, without the proven one.
    survivors: Vec<(Patch, Survivor)>,
}

/// What a person is shown of the changes that are not pinned.
#[derive(Default)]
pub(crate) struct Undecided {
    pub candidates: Vec<Unconfirmed>,
    pub asked: Option<AskedQuestion>,
    pub survivors: Vec<Survivor>,
}

pub(super) enum Challenged {
    Pinned(Pinned),
    /// Why it is not offered, as a clause.
    Doubted(String),
}

impl FixCoordinator<'_> {
    /// Whether a patch takes the code back to what it was, or carries the user's rename through.
    pub fn is_known_change(&self, patch: &Patch) -> bool {
        self.past.only_reverts(self.project, patch) || self.past.is_completion(self.project, patch)
    }

    /// In place of any earlier choice about the same tests.
    pub fn note_open_choice(&self, earlier: &Patch, choice: OpenChoice) {
        let open = &mut self.challenges.lock().open;
        open.retain(|(_, known)| known.candidates[0].mended.is_disjoint(&choice.candidates[0].mended));
        open.push((earlier.clone(), choice));
    }

    pub fn note_survivors(&self, earlier: &Patch, contenders: &[Contender]) {
        let survivors = &mut self.challenges.lock().survivors;
        for contender in contenders {
            survivors.retain(|(patch, _)| *patch != contender.patch);
            survivors.push((contender.patch.clone(), contender.listed(earlier)));
        }
        survivors.truncate(MAX_LISTED_SURVIVORS);
    }

    /// Challenges a patch that a model has written or that is remembered, with the proven patch. It turns `tests` green.
    pub(super) fn challenge(
        &self,
        who: Investigator,
        title: String,
        whole: &Patch,
        tests: &[TestId],
    ) -> Result<Challenged, EngineError> {
        let mended: BTreeSet<TestId> = tests.iter().cloned().collect();
        let mut own = Contender::new(title, whole.clone(), Origin::Written, mended, self.baseline);
        own.adds = Addition::Condition;
        let mut contenders = self.searched_rivals(&own);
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
        Ok(Challenged::Doubted(format!("it makes the test pass, but is not confirmed. {doubt}")))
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
                    doubts: Vec::new(),
                    ..candidate.clone()
                });
            }
        }
        rivals
    }

    /// Takes back the proven patch if a test that runs its lines still fails: it may then be fitted to the others.
    /// Gives that, and the first open choice about a test that is still red.
    pub(super) fn settle(&self, project: &crate::project::Project) -> Result<Undecided, EngineError> {
        let red = self.still_red();
        let mut undecided = Undecided::default();
        let open = std::mem::take(&mut self.challenges.lock().open);
        for (earlier, choice) in open {
            let tests: Vec<TestId> =
                red.iter().filter(|id| choice.candidates[0].mended.contains(id)).cloned().collect();
            if !undecided.candidates.is_empty() || tests.is_empty() {
                continue;
            }
            // So far they have passed only on a warm worker.
            let patches: Vec<Patch> = choice.candidates.iter().map(|it| earlier.then(&it.patch)).collect();
            let requests: Vec<_> = patches.iter().map(|it| project.request(&project.tree.with(it), &tests)).collect();
            let runs = project.run_all(&requests)?;
            for ((candidate, patch), run) in choice.candidates.iter().zip(patches).zip(runs) {
                if tests.iter().all(|test| run.is_green(test)) && !project.mask.is_given_away_by(&patch) {
                    let doubt = candidate.chief_doubt().map(|doubt| doubt.text.clone()).unwrap_or_default();
                    let answer = choice.asked.as_ref().and_then(|asked| asked.result_of(&candidate.patch));
                    undecided.candidates.push(Unconfirmed {
                        title: candidate.title.clone(),
                        diff: patch.to_diff(),
                        doubt,
                        answer,
                        tests: tests.clone(),
                    });
                    undecided.asked.clone_from(&choice.asked);
                }
            }
        }

        for (patch, mut survivor) in std::mem::take(&mut self.challenges.lock().survivors) {
            survivor.answer = undecided.asked.as_ref().and_then(|asked| asked.result_of(&patch));
            if !project.mask.is_given_away_by(&patch) {
                undecided.survivors.push(survivor);
            }
        }

        let mut state = self.state.lock();
        let is_known = state.parts.iter().all(|part| part.pinned.is_known());
        let left = state.proven.as_ref().and_then(|proven| self.failure_on_patched_lines(proven, &red));
        if let Some(left) = left
            && !is_known
            && let Some(proven) = state.proven.take()
        {
            let doubt = format!("`{}` runs the changed lines too, and still fails.", left.short());
            let diff = proven.patch().to_diff();
            if let Some(survivor) = undecided.survivors.iter_mut().find(|it| it.diff == diff) {
                survivor.signals.push(Signal::LeavesFailure);
            }
            undecided.candidates.push(Unconfirmed {
                title: proven.title().to_owned(),
                diff,
                doubt,
                answer: None,
                tests: proven.targets().to_vec(),
            });
            undecided.candidates.truncate(MAX_SHOWN);
        }
        Ok(undecided)
    }

    /// Coverage credits a line outside any function to no test, so that counts for every test of its file.
    fn failure_on_patched_lines<'t>(&self, proven: &VerifiedPatch, red: &'t [TestId]) -> Option<&'t TestId> {
        for (file, change) in proven.patch().files() {
            let Some(source) = self.project.tree.source(file) else { continue };
            for edit in change.edits() {
                let lines = lines_of(source.text(), &edit);
                let statement = source.statement_at(*lines.start()).map_or(*lines.start(), |it| *it.lines.start());
                let lines =
                    if source.function_at(statement).is_some() { statement..=*lines.end() } else { 1..=u32::MAX };
                let runs =
                    |id: &&TestId| self.baseline.results[id].coverage.touches(file, *lines.start(), *lines.end());
                if let Some(test) = red.iter().filter(|id| proven.leaves_failing(id)).find(runs) {
                    return Some(test);
                }
            }
        }
        None
    }
}
