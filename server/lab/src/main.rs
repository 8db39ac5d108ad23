//! `redgreen-lab`: runs the real `redgreen` on pinned bugs, and says at which step each one is lost.
//!
//! Invariant: it knows redgreen only by its command line and its JSON, and judges a patch apart from redgreen's proof.

mod campaign;
mod compare;
mod corpus;
mod driver;
mod inputs;
mod manifest;
mod plant;
mod process;
mod record;
mod replay;
mod score;
mod summary;
mod trees;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};

use crate::campaign::{Campaign, Phase};
use crate::driver::Driver;
use crate::manifest::Target;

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
    List(Choice),
    /// Fetch and set up the targets, and plant their defects
    Prepare(Choice),
    /// Run what is still missing, and write latest.json and latest.md
    Run {
        #[command(flatten)]
        choice: Choice,
        /// Only this phase; may be repeated
        #[arg(long = "phase", value_name = "NAME")]
        phases: Vec<Phase>,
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
        choice: Choice,
        /// Remove their results too
        #[arg(long)]
        results: bool,
    },
    /// Say what has changed between two latest.json files; exit 1 if a target has got worse
    Compare { before: PathBuf, after: PathBuf },
}

#[derive(Args)]
struct Choice {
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
    #[arg(long, value_name = "N/ALL", value_parser = shard)]
    shard: Option<(usize, usize)>,
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let numbers = text.split_once('/').and_then(|(own, all)| own.parse().ok().zip(all.parse().ok()));
    numbers.filter(|(own, all)| (1..=*all).contains(own)).ok_or_else(|| "give two numbers such as 2/3".to_owned())
}

impl Choice {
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
        let (own, shards) = self.shard.unwrap_or((1, 1));
        Ok(all.into_iter().skip(own - 1).step_by(shards).collect())
    }

    fn campaign(&self, budget: Option<f64>) -> Result<Campaign, String> {
        let beside = || Some(std::env::current_exe().ok()?.with_file_name("redgreen"));
        let (targets, binary) = (self.targets()?, self.redgreen.clone().or_else(beside).unwrap_or_default());
        let work = campaign::Work::open(&self.work)?;
        Ok(Campaign { targets, driver: Driver::new(&binary, &work.dir, budget)?, work })
    }
}

fn main() -> ExitCode {
    obey(Cli::parse().command).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn obey(command: Command) -> Result<ExitCode, String> {
    let (text, is_well) = match command {
        Command::List(choice) => {
            let line = |target: &Target| format!("{:32} {:18} {}\n", target.id, target.class(), target.tags.join(" "));
            (choice.targets()?.iter().map(line).collect(), true)
        }
        Command::Prepare(choice) => (String::new(), choice.campaign(None)?.prepare()),
        Command::Run { choice, phases, budget, minutes } => {
            let time = minutes.map(|minutes| Duration::from_secs(60 * u64::from(minutes)));
            let summary = choice.campaign(budget)?.run(&phases, time)?;
            (summary.markdown(), summary.is_sound())
        }
        Command::Clean { choice, results } => {
            let targets = choice.targets()?;
            campaign::Work::open(&choice.work)?.clean(&targets, results).map(|()| (String::new(), true))?
        }
        Command::Compare { before, after } => compare::compare(&summary::read(&before)?, &summary::read(&after)?),
    };
    // A reader that has gone away changes nothing about the outcome.
    let _ = std::io::stdout().write_all(text.as_bytes());
    Ok(ExitCode::from(u8::from(!is_well)))
}
