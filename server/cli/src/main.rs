//! The `redgreen` binary: a thin front end that turns arguments into a job and its report into text.

mod actions;
mod args;
mod browser;
mod github;
mod model_flags;
mod progress;
mod run;
mod sharing;
mod show;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use redgreen_core::words::sentence;
use redgreen_core::{Cancel, Outcome, Report};
use redgreen_engine::EngineError;
use redgreen_report::terminal;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::args::{Cli, Command};

fn main() -> ExitCode {
    redgreen_engine::serve_as_helper();
    // Read by hand, because a usage error must be JSON too.
    let json = std::env::args_os().any(|arg| arg == "--json");
    let refused = match Cli::try_parse().map(|cli| obey(cli.command, json)) {
        Ok(Ok(code)) => return code,
        Ok(Err(error)) => run::refusal(&error),
        Err(error) if json && error.use_stderr() => usage_report(&error),
        Err(error) => error.exit(),
    };
    print(&refused, json, &[]);
    ExitCode::from(refused.outcome.exit_code())
}

fn obey(command: Command, json: bool) -> Result<ExitCode, EngineError> {
    if let Command::Show(show) = &command {
        return show.run().map(|()| ExitCode::SUCCESS);
    }
    if let Command::Completions { shell } = command {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "redgreen", &mut script);
        write(&String::from_utf8_lossy(&script));
        return Ok(ExitCode::SUCCESS);
    }
    let Some(order) = command.into_order()? else { return Ok(redgreen_lsp::serve()) };
    run::run(order, json).map(|outcome| ExitCode::from(outcome.exit_code()))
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

/// `steps` tell a person what was done with the result, or what could be.
fn print(report: &Report, json: bool, steps: &[String]) {
    if json {
        return write(&(serde_json::to_string_pretty(report).unwrap_or_default() + "\n"));
    }
    write(&steps.iter().fold(terminal::render(report), |text, step| text + &terminal::plain(step) + "\n"));
}

fn write(text: &str) {
    // A reader that has gone away, such as `head`, changes nothing about the outcome.
    let _ = std::io::stdout().write_all(text.as_bytes());
}

fn note(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}
