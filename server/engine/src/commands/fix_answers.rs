//! A fix in dialogue: the user's answers to its questions become tests, and rule out the candidates that differ.
//!
//! The store keeps a project's last dialogue, so an answer can be given in a later job.

use redgreen_core::{Outcome, Patch, Report, TestId, digest};
use serde::{Deserialize, Serialize};

use super::Finished;
use super::fix::fix_filtered;
use crate::challenge::{Answer, AskedQuestion};
use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::Tree;
use crate::propose::coordinator::PatchFilter;
use crate::propose::model::Model;
use crate::reproduce::test_of_answer;
use crate::request::Job;
use crate::store::Store;

const DIALOGUE: &str = "dialogue";

#[derive(Default, Serialize, Deserialize)]
struct Dialogue {
    answered: Vec<Answer>,
    /// The last question, if it has no answer yet.
    open: Option<AskedQuestion>,
    /// A digest of the files that the questions are about, as they were.
    code: String,
}

impl Dialogue {
    fn code_in(&self, tree: &Tree) -> String {
        let questions = self.answered.iter().map(|answer| &answer.asked).chain(&self.open);
        questions.map(|asked| digest(tree.read(&asked.question.file).unwrap_or_default())).collect()
    }

    /// The values answer the last questions, and earlier ones keep their answers. Returns the values that are left for
    /// questions yet to come.
    fn take_in<'v>(&mut self, values: &'v [String]) -> &'v [String] {
        let mut questions: Vec<AskedQuestion> = self.answered.iter().map(|answer| answer.asked.clone()).collect();
        questions.extend(self.open.take());
        let kept = questions.len().saturating_sub(values.len());
        let (now, later) = values.split_at(questions.len() - kept);
        self.answered.truncate(kept);
        for (asked, value) in questions.drain(kept..).zip(now) {
            self.answered.push(Answer { value: asked.question.meaning_of(value), asked, tests: Vec::new() });
        }
        later
    }
}

/// The command `fix`.
pub(super) fn fix(project: &Project, model: Option<&Model>, finished: &mut Finished) -> Result<(), EngineError> {
    let ended = fix_with_answers(project, model, &|_, _| None, finished);
    super::fix_dependencies::follow_up(project, ended, finished)
}

pub(super) fn fix_with_answers(
    project: &Project,
    model: Option<&Model>,
    filter: PatchFilter,
    finished: &mut Finished,
) -> Result<(), EngineError> {
    let job = project.job;
    if job.answers.iter().any(|value| value.trim().is_empty()) {
        let remedy = "an answer is empty; give a value, such as \"''\" for the empty string";
        return Err(EngineError::BadInput(remedy.to_owned()));
    }
    let root = project.mirror.root();
    let mut dialogue = Dialogue::default();
    if !job.answers.is_empty() {
        dialogue = Store::open(&job.host)?.get(root, DIALOGUE)?.unwrap_or_default();
    }
    if dialogue.code != dialogue.code_in(&project.tree) {
        let remedy = "the code has changed since the last question; run `fix` without an answer, and it asks anew";
        return Err(EngineError::BadInput(remedy.to_owned()));
    }
    if let Some(call) = &job.answered_call
        && dialogue.open.as_ref().is_none_or(|open| open.question.call != project.mask.apply(call))
    {
        let remedy = format!("the question about `{call}` is no longer the open one; `fix` asks anew");
        return Err(EngineError::BadInput(remedy));
    }
    let mut later = dialogue.take_in(&job.answers);
    let start = finished.report.clone();
    loop {
        fix_once(project, model, filter, &dialogue.answered, finished)?;
        dialogue.open.clone_from(&finished.asked);
        let Some((value, rest)) = later.split_first() else { break };
        if dialogue.open.is_none() {
            finished.report.warnings.push(format!("No question came up for the answer `{value}`, so it is not used."));
            break;
        }
        dialogue.take_in(std::slice::from_ref(value));
        later = rest;
        finished.verified = None;
        finished.report = Report { stats: finished.report.stats, ..start.clone() };
    }

    // A fix that asks nothing leaves the last question open to an answer.
    if dialogue.open.is_some() || !dialogue.answered.is_empty() {
        dialogue.code = dialogue.code_in(&project.tree);
        let masked = project.mask.data(&dialogue).unwrap_or_default();
        if let Err(error) = Store::open(&job.host).and_then(|store| store.set(root, DIALOGUE, &masked)) {
            tracing::warn!(%error, "the question is not kept");
        }
    }
    Ok(())
}

/// Fixes the tree that has the answers' tests, and makes those part of the patch.
fn fix_once(
    project: &Project,
    model: Option<&Model>,
    filter: PatchFilter,
    answers: &[Answer],
    finished: &mut Finished,
) -> Result<(), EngineError> {
    if answers.is_empty() {
        return fix_filtered(project, model, filter, answers, finished);
    }
    let mut job: Job = project.job.clone();
    let mut new_tests = Patch::default();
    let mut new_ids = Vec::new();
    let mut written = Vec::new();
    let mut answers = answers.to_vec();
    for answer in &mut answers {
        let so_far = project.on(project.job, project.tree.with(&new_tests));
        let Some(test) = test_of_answer(&so_far, answer)? else {
            let call = &answer.asked.question.call;
            let warning = format!("Your answer about `{call}` is heeded, but no test could be written for it.");
            finished.report.warnings.push(warning);
            continue;
        };
        new_tests = new_tests.then(&test.patch);
        new_ids.extend_from_slice(&test.tests);
        answer.tests.clone_from(&test.tests);
        written.push(test);
    }
    if !job.tests.is_empty() {
        job.tests.extend_from_slice(&new_ids);
    }
    fix_filtered(&project.on(&job, project.tree.with(&new_tests)), model, filter, &answers, finished)?;
    let mut withheld = &written[..];
    if let Some(verified) = finished.verified.take() {
        // A patch brings no failing test. Each test is written on top of those before it.
        let green = written.iter().take_while(|test| !test.tests.iter().any(|id| verified.leaves_failing(id))).count();
        let kept = written[..green].iter().fold(Patch::default(), |all, test| all.then(&test.patch));
        finished.add_tests(verified, &kept);
        withheld = &written[green..];
    }
    // The user does not get these tests.
    let withheld: Vec<&TestId> = withheld.iter().flat_map(|test| &test.tests).collect();
    finished.report.targets.retain(|id| !withheld.contains(&id));
    let failures = finished.report.failures.len();
    finished.report.failures.retain(|failure| !withheld.contains(&&failure.id));
    finished.report.tests.failed -= failures - finished.report.failures.len();
    finished.results.retain(|(id, _)| !withheld.contains(&id));
    let outcome = finished.report.outcome;
    if outcome == Outcome::NoFix || (outcome == Outcome::Partial && !withheld.is_empty()) {
        finished.report.warnings.push("No change that was found gives your answers.".to_owned());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use redgreen_core::{Question, RelPath};

    use super::*;

    fn asked(call: &str) -> AskedQuestion {
        AskedQuestion {
            question: Question {
                call: call.to_owned(),
                answers: Vec::new(),
                file: RelPath::new("m.py").unwrap(),
                line: 1,
            },
            about: Vec::new(),
            is_source: true,
            shows: Vec::new(),
            today: String::new(),
            literals: Vec::new(),
            errors: Vec::new(),
            results: Vec::new(),
        }
    }

    #[test]
    fn values_answer_the_last_questions() {
        for (answered, open, values, want, left) in [
            (&[][..], Some("a"), &["1"][..], &["a=1"][..], 0),
            (&["a"], Some("b"), &["2"], &["a=old", "b=2"], 0),
            (&["a"], Some("b"), &["1", "2"], &["a=1", "b=2"], 0),
            (&["a", "b"], None, &["3"], &["a=old", "b=3"], 0),
            (&[], Some("a"), &["1", "2"], &["a=1"], 1),
            (&[], None, &["1"], &[], 1),
        ] {
            let answered = answered
                .iter()
                .map(|call| Answer { asked: asked(call), value: "old".to_owned(), tests: Vec::new() })
                .collect();
            let mut dialogue = Dialogue { answered, open: open.map(asked), code: String::new() };
            let values: Vec<String> = values.iter().map(|value| value.to_string()).collect();
            assert_eq!(dialogue.take_in(&values).len(), left);
            let got: Vec<String> =
                dialogue.answered.iter().map(|it| format!("{}={}", it.asked.question.call, it.value)).collect();
            assert_eq!(got, want);
        }
    }
}
