//! Asks the question of a `fix` at the terminal, and runs the job again with the answer.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use console::Term;
use redgreen_core::words::shell_line;
use redgreen_core::{Cancel, Outcome, Report};
use redgreen_engine::{Finished, Job, Task};
use redgreen_report::terminal::{self, plain};

use crate::output::note;
use crate::progress::Progress;

/// How soon Ctrl-C ends the wait for an answer.
const CANCEL_POLL: Duration = Duration::from_millis(50);

/// Whether a person reads the result, and can type.
pub fn can_ask(json: bool) -> bool {
    !json && io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal()
}

/// Runs the job until it has no question left, or one is skipped.
pub fn run_asking(job: &mut Job, task: &Task, progress: &Progress) -> Finished {
    let mut finished = redgreen_engine::run(job, task.clone());
    // Once a patch is written, the files are no longer those that the question is about.
    while finished.report.question.is_some() && !finished.report.applied {
        let Some(answer) = progress.suspend(|| ask(&finished.report, &job.cancel)) else { break };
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

/// `None` if the question is skipped.
fn ask(report: &Report, cancel: &Cancel) -> Option<String> {
    Term::stderr().write_str(&terminal::prompt(report)).ok()?;
    let line = read_line(cancel);
    Term::stderr().write_line("").ok()?;
    Some(line?.trim().to_owned()).filter(|answer| !answer.is_empty())
}

/// A signal does not interrupt a read, so that has a thread of its own.
fn read_line(cancel: &Cancel) -> Option<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(io::stdin().lines().next()));
    while !cancel.is_cancelled() {
        match receiver.recv_timeout(CANCEL_POLL) {
            Ok(line) => return line?.ok(),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    None
}
