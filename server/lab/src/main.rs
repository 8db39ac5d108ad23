//! `redgreen-lab`: runs the real `redgreen` on pinned bugs, and says at which step each one is lost.
//!
//! Invariant: it knows redgreen only by its command line and its JSON, and judges a patch apart from redgreen's proof.

mod campaign;
mod compare;
mod corpus;
mod dialogue;
mod driver;
mod files;
mod inputs;
mod manifest;
mod offers;
mod oracle;
mod plant;
mod process;
mod record;
mod replay;
mod score;
mod summary;
mod survivors;
mod table;
mod target;
mod trees;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};

use crate::campaign::{Campaign, Phase, WorkDir};
use crate::driver::Driver;
use crate::target::Target;

/// Measures redgreen on real and planted bugs.
#[derive(Parser)]
#[command(name = "redgreen-lab", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check the manifest, and list the chosen targets
    List(Selection),
    /// Fetch and set up the targets, and plant their defects
    Prepare(Selection),
    /// Run what is still missing, and write latest.json and latest.md
    Run {
        #[command(flatten)]
        selection: Selection,
        /// Only this phase; may be repeated
        #[arg(long = "phase", value_name = "NAME")]
        phases: Vec<Phase>,
        /// Only run `fix`, answer its questions and label its patches
        #[arg(long, conflicts_with = "phases")]
        quick: bool,
        /// Time for each search [default: redgreen's own]
        #[arg(long, value_name = "SECONDS")]
        budget: Option<f64>,
        /// Start no target after this long; the next run goes on
        #[arg(long, value_name = "MINUTES")]
        minutes: Option<u32>,
    },
    /// Remove the targets' trees
    Clean {
        #[command(flatten)]
        selection: Selection,
        /// Remove their results too
        #[arg(long)]
        results: bool,
    },
    /// Say what has changed between two latest.json files; exit 1 if a target has got worse
    Compare { before: PathBuf, after: PathBuf },
    /// Score each signal and operator on saved survivors
    Signals {
        #[arg(default_value = "fixtures/survivors.jsonl")]
        file: PathBuf,
    },
}

#[derive(Args)]
struct Selection {
    #[arg(long, value_name = "FILE", default_value = "fixtures/lab.toml")]
    manifest: PathBuf,
    /// The folder for trees and results
    #[arg(long, value_name = "DIR", default_value = "target/lab")]
    work: PathBuf,
    /// The binary to measure [default: the one beside this]
    #[arg(long, value_name = "FILE")]
    redgreen: Option<PathBuf>,
    /// Only this target, or the defects planted in it; may be repeated
    #[arg(long = "target", value_name = "ID")]
    targets: Vec<String>,
    /// Only targets with this tag; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Only this share of the targets, such as 2/3
    #[arg(long, value_name = "N/ALL", value_parser = parse_shard)]
    shard: Option<Shard>,
}

/// One of `count` equal shares of the targets.
#[derive(Clone, Copy)]
struct Shard {
    /// From 1.
    number: usize,
    count: usize,
}

fn parse_shard(text: &str) -> Result<Shard, String> {
    if let Some((number, count)) = text.split_once('/')
        && let (Ok(number), Ok(count)) = (number.parse(), count.parse())
        && (1..=count).contains(&number)
    {
        return Ok(Shard { number, count });
    }
    Err("give two numbers such as 2/3".to_owned())
}

impl Selection {
    fn targets(&self) -> Result<Vec<Target>, String> {
        let mut all = manifest::read(&self.manifest)?;
        let is_named = |target: &Target, name: &String| *name == target.id || *name == target.project;
        let unknown_target = self.targets.iter().find(|name| !all.iter().any(|target| is_named(target, name)));
        let unknown_tag = self.tags.iter().find(|tag| !all.iter().any(|target| target.tags.contains(tag)));
        if let Some(name) = unknown_target.or(unknown_tag) {
            return Err(format!("no target is called or tagged `{name}`; `redgreen-lab list` shows them all"));
        }
        all.retain(|target| self.targets.is_empty() || self.targets.iter().any(|name| is_named(target, name)));
        all.retain(|target| self.tags.iter().all(|tag| target.tags.contains(tag)));
        let Some(shard) = self.shard else { return Ok(all) };
        Ok(all.into_iter().skip(shard.number - 1).step_by(shard.count).collect())
    }

    fn campaign(&self, budget: Option<f64>) -> Result<Campaign, String> {
        let targets = self.targets()?;
        let binary = match &self.redgreen {
            Some(binary) => binary.clone(),
            None => std::env::current_exe().map(|own| own.with_file_name("redgreen")).unwrap_or_default(),
        };
        let work = WorkDir::open(&self.work)?;
        Ok(Campaign { targets, driver: Driver::new(&binary, &work.dir, budget)?, work, is_quick: false })
    }
}

fn main() -> ExitCode {
    run_command(Cli::parse().command).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn run_command(command: Command) -> Result<ExitCode, String> {
    let (text, succeeded) = match command {
        Command::List(selection) => {
            let line = |target: &Target| format!("{:32} {:18} {}\n", target.id, target.class(), target.tags.join(" "));
            (selection.targets()?.iter().map(line).collect(), true)
        }
        Command::Prepare(selection) => (String::new(), selection.campaign(None)?.prepare()),
        Command::Run { selection, phases, quick, budget, minutes } => {
            let time = minutes.map(|minutes| Duration::from_secs(60 * u64::from(minutes)));
            let campaign = Campaign { is_quick: quick, ..selection.campaign(budget)? };
            let summary = campaign.run(&phases, time)?;
            (summary.markdown(), summary.is_sound())
        }
        Command::Clean { selection, results } => {
            let targets = selection.targets()?;
            WorkDir::open(&selection.work)?.clean(&targets, results)?;
            (String::new(), true)
        }
        Command::Compare { before, after } => compare::compare(&summary::read(&before)?, &summary::read(&after)?),
        Command::Signals { file } => (survivors::score_file(&file)?, true),
    };
    // A reader that has gone away changes nothing about the outcome.
    let _ = std::io::stdout().write_all(text.as_bytes());
    Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
