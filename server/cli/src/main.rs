//! The `redgreen` binary: a thin front end that turns arguments into a job and its report into text.

mod args;
mod model_flags;
mod progress;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use redgreen_core::words::sentence;
use redgreen_core::{Cancel, Outcome, Report};
use redgreen_engine::{Job, Proposal, Task};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::args::Cli;
use crate::progress::Progress;

fn main() -> ExitCode {
    redgreen_sandbox::serve_as_helper();
    // Read by hand, because a usage error must be JSON too.
    let json = std::env::args_os().any(|arg| arg == "--json");
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) if json && error.use_stderr() => return show(&usage_report(&error), json, None),
        Err(error) => error.exit(),
    };
    let (job, task) = match command.into_job() {
        Ok(Some(job)) => job,
        Ok(None) => return redgreen_lsp::serve(),
        Err(error) => return show(&Report::new(error.outcome(), sentence(&error.to_string())), json, None),
    };
    let can_apply = !matches!(task, Task::Verify(Proposal::Since(_)));
    let progress = Progress::start();
    cancel_on_signal(job.cancel.clone());
    let report = Job { events: progress.events(), ..job }.run(task).report;
    drop(progress);
    let next_step = match (report.applied, report.outcome) {
        (true, _) => Some("Applied. `redgreen undo` takes it back."),
        (false, Outcome::Verified | Outcome::Partial | Outcome::Reproduced) if can_apply => {
            Some("Your files are unchanged. Add --apply to write the patch.")
        }
        _ => None,
    };
    show(&report, json, next_step)
}

fn usage_report(error: &clap::Error) -> Report {
    let text = error.to_string();
    let cause: Vec<&str> =
        text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty()).map(str::trim).collect();
    Report::new(Outcome::BadInput, sentence(&format!("{}; see `redgreen --help`", cause.join(" "))))
}

/// The first signal lets the job end its processes and remove its layers. A second one does not wait.
fn cancel_on_signal(cancel: Cancel) {
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP]) else { return };
    std::thread::spawn(move || {
        for _ in signals.forever() {
            if cancel.is_cancelled() {
                std::process::exit(Outcome::Cancelled.exit_code().into());
            }
            cancel.cancel();
        }
    });
}

fn show(report: &Report, json: bool, next_step: Option<&str>) -> ExitCode {
    let text = if json {
        serde_json::to_string_pretty(report).unwrap_or_default() + "\n"
    } else {
        redgreen_report::terminal::render(report) + &next_step.map_or(String::new(), |step| format!("{step}\n"))
    };
    // A reader that has gone away, such as `head`, changes nothing about the outcome.
    let _ = std::io::stdout().write_all(text.as_bytes());
    ExitCode::from(report.outcome.exit_code())
}
