//! Runs `fix`, answers its questions from the fixed revision, and labels every patch that it shows.

use redgreen_core::{Report, TestId};

use crate::driver::Driver;
use crate::oracle;
use crate::record::{Blocker, Dialogue, LabelledSurvivor, Offer, Round, Verdict};
use crate::score::Judge;
use crate::trees::Trees;

const MAX_ANSWERS: usize = 2;

/// Also returns the last result.
pub fn run(driver: &Driver, trees: &Trees) -> Result<(Dialogue, Report), Blocker> {
    let state = tempfile::tempdir()?;
    let mut labeller = Labeller { judge: Judge::new(driver, trees), trees, dialogue: Dialogue::default() };
    let mut report = driver.run_with_state(&trees.affected, &["fix"], state.path())?;
    labeller.add_round(&report)?;
    let mut flags = Vec::new();
    while report.question.is_some() && flags.len() < MAX_ANSWERS {
        let known = labeller.answer_of_right_change(&report)?;
        let Some(answer) = known.or_else(|| oracle::evaluate(driver, &trees.fixed, &report)) else { break };
        flags.push(format!("--answer={answer}"));
        if let Some(round) = labeller.dialogue.rounds.last_mut() {
            round.answer = Some(answer);
        }
        let mut args = vec!["fix"];
        args.extend(flags.iter().map(String::as_str));
        match driver.run_with_state(&trees.affected, &args, state.path()) {
            Ok(next) => report = next,
            Err(blocker) => {
                labeller.dialogue.blocker = Some(blocker);
                break;
            }
        }
        labeller.add_round(&report)?;
    }
    Ok((labeller.finish()?, report))
}

struct Labeller<'a> {
    judge: Judge<'a>,
    trees: &'a Trees,
    dialogue: Dialogue,
}

impl Labeller<'_> {
    fn add_round(&mut self, report: &Report) -> Result<(), Blocker> {
        let offer = self.offer(report)?;
        self.dialogue.rounds.push(Round {
            outcome: report.outcome,
            reason: report.reason.clone(),
            seconds: report.stats.seconds,
            offer,
            question: report.question.clone(),
            answer: None,
        });
        for survivor in &report.survivors {
            let mut known = self.dialogue.survivors.iter().map(|labelled| &labelled.survivor);
            if !known.any(|it| it.diff == survivor.diff && it.operator == survivor.operator) {
                self.dialogue.survivors.push(LabelledSurvivor { is_right: false, survivor: survivor.clone() });
            }
        }
        Ok(())
    }

    fn offer(&self, report: &Report) -> Result<Option<Offer>, Blocker> {
        let Some(patch) = &report.patch else { return Ok(None) };
        let diff = self.judge.without_new_tests(patch).to_diff();
        if let Some(earlier) = self.offers().find(|offer| offer.diff == diff) {
            return Ok(Some(earlier.clone()));
        }
        let failing = report.failures.iter().map(|failure| failure.id.clone());
        let mended: Vec<TestId> = failing.filter(|id| report.targets.contains(id)).collect();
        let (verdict, detail) = self.judge.judge(patch, &mended, None)?;
        Ok(Some(Offer { diff, verdict, detail }))
    }

    fn offers(&self) -> impl Iterator<Item = &Offer> {
        self.dialogue.rounds.iter().filter_map(|round| round.offer.as_ref())
    }

    /// Only an offered patch is worth running, so any other is right only if it is the same as the upstream fix.
    fn is_right(&self, diff: &str) -> Result<bool, Blocker> {
        let patch = self.trees.affected.parse(diff)?;
        let diff = self.judge.without_new_tests(&patch).to_diff();
        match self.offers().find(|offer| offer.diff == diff) {
            Some(offer) => Ok(offer.verdict != Verdict::Review),
            None => Ok(self.judge.is_same(&patch)),
        }
    }

    /// What a change that is the upstream fix gives for the question's call.
    fn answer_of_right_change(&self, report: &Report) -> Result<Option<String>, Blocker> {
        let candidates = report.candidates.iter().map(|it| (&it.diff, &it.answer));
        let survivors = report.survivors.iter().map(|it| (&it.diff, &it.answer));
        for (diff, answer) in candidates.chain(survivors) {
            if answer.is_some() && self.judge.is_same(&self.trees.affected.parse(diff)?) {
                return Ok(answer.clone());
            }
        }
        Ok(None)
    }

    /// Survivors are labelled last, as a later round may offer one of them.
    fn finish(mut self) -> Result<Dialogue, Blocker> {
        let mut survivors = std::mem::take(&mut self.dialogue.survivors);
        for labelled in &mut survivors {
            labelled.is_right = self.is_right(&labelled.survivor.diff)?;
        }
        Ok(Dialogue { survivors, ..self.dialogue })
    }
}
