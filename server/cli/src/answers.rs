//! Asks the question of a `fix` at the terminal, and runs the job again with the answer.

use redgreen_core::Outcome;
use redgreen_core::words::shell_line;
use redgreen_engine::{Finished, Job, Task};
use redgreen_report::terminal::{self, plain};

use crate::output::note;
use crate::prompt::ask;

/// Runs the job again until it has no question left, or one is skipped.
pub fn ask_questions(job: &mut Job, task: &Task, mut finished: Finished) -> Finished {
    // Once a patch is written, the files are no longer those that the question is about.
    while finished.report.question.is_some() && !finished.report.applied {
        let Some(answer) = ask(&terminal::prompt(&finished.report), &job.cancel) else { break };
        let answered = with_answer(job, answer);
        let next = redgreen_engine::run(&answered, task.clone());
        if next.report.outcome == Outcome::BadInput {
            note(&plain(&next.report.reason));
            continue;
        }
        *job = answered;
        finished = next;
    }
    finished
}

/// The job as `--answer` would have made it.
fn with_answer(job: &Job, answer: String) -> Job {
    let mut job = job.clone();
    if let Some(mut words) = job.origin.command.as_deref().and_then(shlex::split) {
        let end_of_flags = words.iter().position(|word| word == "--").unwrap_or(words.len());
        words.insert(end_of_flags, format!("--answer={answer}"));
        job.origin.command = Some(shell_line(words));
    }
    // The secrets may have changed while the question waited.
    job.mask = None;
    job.answers.push(answer);
    job
}
