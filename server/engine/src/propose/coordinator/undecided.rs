//! Keeps the changes that pass and are not pinned, and settles which of them a person is shown.

use redgreen_core::{Patch, Signal, Survivor, TestId, Unconfirmed};

use super::{FixCoordinator, changed_lines};
use crate::challenge::{AskedQuestion, Contender, MAX_SHOWN, OpenChoice};
use crate::error::EngineError;
use crate::verify::VerifiedPatch;

const MAX_LISTED_SURVIVORS: usize = 30;

#[derive(Default)]
pub(super) struct Challenges {
    /// Each with the proven patch on top of which its candidates were found.
    pub open: Vec<(Patch, OpenChoice)>,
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

impl FixCoordinator<'_> {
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

    fn failure_on_patched_lines<'t>(&self, proven: &VerifiedPatch, red: &'t [TestId]) -> Option<&'t TestId> {
        let mut left = red.iter().filter(|id| proven.leaves_failing(id));
        left.find(|id| changed_lines::are_run_by(&self.baseline.results[id], &self.project.tree, proven.patch()))
    }
}
