//! The command line. Scripts rely on these names: add to them, never rename them.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, Parser, Subcommand};
use redgreen_core::{MAX_DIFF_BYTES, RelPath, TestId};
use redgreen_engine::{BugReport, EngineError, Isolation, Job, Overrides, Proposal, Task};

use crate::model_flags::ModelFlags;

/// Turns a failing test into a proven fix.
#[derive(Parser)]
#[command(name = "redgreen", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the tests in the sandbox
    Test(Common),
    /// Rank the root causes of failing tests, with evidence
    Explain(Common),
    /// Find a patch for failing tests, and prove it
    Fix {
        #[command(flatten)]
        common: Common,
        /// Write the proven patch to your files; `redgreen undo` takes it back
        #[arg(long)]
        apply: bool,
        /// Reproduce this bug report first; the patch then holds the test and the fix. A file, or - for standard input
        #[arg(long, value_name = "FILE", conflicts_with = "tests")]
        report: Option<PathBuf>,
    },
    /// Write a failing test from a bug report
    Repro {
        #[command(flatten)]
        common: Common,
        /// An issue or a stack trace: a file, or - for standard input
        #[arg(long, value_name = "FILE", conflicts_with = "tests")]
        report: PathBuf,
        /// Read the report and draft the test, but run nothing
        #[arg(long, conflicts_with = "apply")]
        analyze_only: bool,
        /// Mark the test as a strict expected failure, so that it can be merged before the fix
        #[arg(long)]
        expected_failure: bool,
        /// Write the test to your files; `redgreen undo` takes it back
        #[arg(long)]
        apply: bool,
    },
    /// Prove or reject anyone's change
    #[command(group(ArgGroup::new("change").required(true)))]
    Verify {
        #[command(flatten)]
        common: Common,
        /// A unified diff, or - for standard input
        #[arg(long, value_name = "FILE", group = "change")]
        patch: Option<PathBuf>,
        /// The working tree, untracked files too, against this revision
        #[arg(long, value_name = "REV", group = "change")]
        since: Option<String>,
        /// Write the patch to your files if it is proven
        #[arg(long, conflicts_with = "since")]
        apply: bool,
    },
    /// Take back the last applied patch
    Undo(Place),
    /// Show what was detected, and what is missing
    Doctor(Common),
    /// Remove the cached copies of projects
    Clean(Place),
    /// List the fixes that are remembered for a project
    Memory {
        #[command(flatten)]
        place: Place,
        /// Forget them, so that a fix that you have undone can be offered again
        #[arg(long)]
        clear: bool,
    },
    /// Run the language server on standard input and output
    Lsp {
        /// Accepted for clients that pass it
        #[arg(long)]
        stdio: bool,
    },
}

#[derive(Args)]
pub struct Place {
    /// The project's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Print one result object on standard output
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Common {
    #[command(flatten)]
    place: Place,
    /// Only this test, or those of this file or folder; may be repeated
    #[arg(long = "test", value_name = "ID")]
    tests: Vec<String>,
    /// Time for the search [default: 60]
    #[arg(long, value_name = "SECONDS")]
    budget: Option<f64>,
    /// If the suite takes longer than this, a proof runs only the affected tests [default: 300]
    #[arg(long, value_name = "SECONDS")]
    proof_budget: Option<f64>,
    /// Time after which one test counts as hanging [default: 30]
    #[arg(long, value_name = "SECONDS")]
    test_timeout: Option<f64>,
    /// The sandbox: auto, bubblewrap or none [default: auto]
    #[arg(long, value_name = "NAME")]
    isolation: Option<Isolation>,
    /// Install missing dependencies in a sandbox of their own. The tests never get the network
    #[arg(long)]
    allow_network: bool,
    #[command(flatten)]
    models: ModelFlags,
}

impl Command {
    /// `None` for the language server.
    pub fn into_job(self) -> Result<Option<(Job, Task)>, EngineError> {
        Ok(Some(match self {
            Command::Lsp { .. } => return Ok(None),
            Command::Test(common) => (common.job(false), Task::Test),
            Command::Explain(common) => (common.job(false), Task::Explain),
            Command::Fix { common, apply, report: None } => (common.job(apply), Task::Fix),
            Command::Fix { common, apply, report: Some(file) } => {
                (common.job(apply), Task::FixReport(read_report(&file)?))
            }
            Command::Repro { common, report, analyze_only, expected_failure, apply } => {
                let mut report = read_report(&report)?;
                report.expected_failure = expected_failure;
                (common.job(apply), if analyze_only { Task::Analyze(report) } else { Task::Reproduce(report) })
            }
            Command::Verify { common, patch: Some(file), apply, .. } => {
                (common.job(apply), Task::Verify(Proposal::Diff(read_input(&file, MAX_DIFF_BYTES)?)))
            }
            Command::Verify { common, since, .. } => {
                (common.job(false), Task::Verify(Proposal::Since(since.unwrap_or_default())))
            }
            Command::Doctor(common) => (common.job(false), Task::Doctor),
            Command::Undo(place) => (Job::new(&place.path), Task::Undo),
            Command::Memory { place, clear } => (Job::new(&place.path), Task::Memory { clear }),
            Command::Clean(place) => (Job::new(&place.path), Task::Clean),
        }))
    }
}

impl Common {
    fn job(self, apply: bool) -> Job {
        let Common { place, tests, budget, proof_budget, test_timeout, isolation, allow_network, models } = self;
        let allow_network = allow_network.then_some(true);
        let overrides =
            Overrides { budget, proof_budget, test_timeout, isolation, allow_network, ..Overrides::default() };
        let tests = tests.iter().map(|id| test_id(id, &place.path)).collect();
        models.onto(Job { overrides, tests, apply, ..Job::new(&place.path) })
    }
}

/// Takes an id as a shell completes it: with `./`, a closing slash, or the project's folder in front.
fn test_id(typed: &str, project: &Path) -> TestId {
    let (file, name) = typed.find("::").map_or((typed, ""), |at| typed.split_at(at));
    let from_here = || RelPath::below(&project.canonicalize().ok()?, &Path::new(file).canonicalize().ok()?);
    let in_project = RelPath::new(file).ok().filter(|file| file.under(project).exists());
    in_project.or_else(from_here).map_or_else(|| TestId::new(typed), |file| TestId::new(&format!("{file}{name}")))
}

fn read_report(file: &Path) -> Result<BugReport, EngineError> {
    if file.starts_with("https:") || file.starts_with("http:") {
        let remedy = "save the issue's text to a file, or pipe it in: `gh issue view URL | redgreen repro --report -`";
        return Err(EngineError::BadInput(format!("a report cannot be fetched from a URL; {remedy}")));
    }
    BugReport::new(&read_input(file, BugReport::MAX_BYTES)?)
}

/// A file, or standard input for `-`. One byte past `limit` is read, so that its reader can refuse it.
fn read_input(file: &Path, limit: usize) -> Result<Vec<u8>, EngineError> {
    let read = || {
        let source: Box<dyn Read> =
            if file == Path::new("-") { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(file)?) };
        let mut bytes = Vec::new();
        source.take(limit as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    read().map_err(|error| {
        EngineError::BadInput(format!("cannot read {}: {error}; give a file, or - for standard input", file.display()))
    })
}
