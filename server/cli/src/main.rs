//! The `redgreen` binary: a thin front end that turns arguments into a job and its report into text.

mod actions;
mod agents;
mod answers;
mod args;
mod assistants;
mod browser;
mod errors;
mod github;
mod logging;
mod model_flags;
mod output;
mod progress;
mod prompt;
#[cfg(test)]
mod reference;
mod register;
mod request;
mod run;
mod setup;
mod sharing;
mod show;
mod signals;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use redgreen_core::words::sentence;
use redgreen_core::{Outcome, Report};
use redgreen_engine::EngineError;
use tracing::Level;

use crate::args::{Cli, Command};
use crate::request::Request;

fn main() -> ExitCode {
    redgreen_engine::serve_as_helper();
    // Read by hand, because a usage error must be JSON too.
    let json = std::env::args_os().any(|arg| arg == "--json");
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if json && error.use_stderr() => return refuse(&usage_report(&error), json),
        // An agent takes the usual code of a usage error for an order to go on working.
        Err(error) if error.use_stderr() && std::env::args_os().nth(1).is_some_and(|command| command == "hook") => {
            output::note(&error.to_string());
            return ExitCode::FAILURE;
        }
        Err(error) => error.exit(),
    };
    if cli.verbose {
        logging::start(Level::DEBUG);
    } else if matches!(cli.command, Command::Lsp { .. }) {
        // Editors keep a server's standard error as its log.
        logging::start(Level::INFO);
    }
    match run_command(cli.command, json) {
        Ok(code) => code,
        Err(error) => refuse(&errors::report_of(&error), json),
    }
}

fn run_command(command: Command, json: bool) -> Result<ExitCode, EngineError> {
    match command {
        Command::Lsp { .. } => return Ok(redgreen_lsp::serve()),
        Command::Mcp { path } => return Ok(agents::serve(&path)),
        Command::Hook { agent } => agents::hook(agent),
        Command::Show(show) => show.run()?,
        Command::Setup(setup) => setup.run()?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "redgreen", &mut script);
            output::write(&String::from_utf8_lossy(&script));
        }
        command => {
            if let Some(request) = Request::of(command)? {
                return Ok(ExitCode::from(run::run(request, json)?.exit_code()));
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn refuse(report: &Report, json: bool) -> ExitCode {
    output::print_report(report, json, &[]);
    ExitCode::from(report.outcome.exit_code())
}

fn usage_report(error: &clap::Error) -> Report {
    let text = error.to_string();
    let cause: Vec<&str> =
        text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty()).map(str::trim).collect();
    Report::new(Outcome::BadInput, sentence(&format!("{}; see `redgreen --help`", cause.join(" "))))
}
