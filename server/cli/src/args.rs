//! The command line. Scripts rely on these names: add to them, never rename them.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, Parser, Subcommand};
use redgreen_core::{MAX_DIFF_BYTES, RelPath, TestId};
use redgreen_engine::{BugReport, BuildLog, EngineError, Isolation, Job, Overrides, Proposal, Task};

use crate::model_flags::ModelFlags;
use crate::sharing::Sharing;
use crate::show::Show;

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
        /// Reproduce this bug report first; the patch then holds the test and the fix. A file, - for standard input, or a GitHub issue's URL
        #[arg(long, value_name = "REPORT", conflicts_with = "tests")]
        report: Option<PathBuf>,
        /// Also read the errors of a build that failed elsewhere. A file, or - for standard input
        #[arg(long, value_name = "FILE", conflicts_with = "report")]
        log: Option<PathBuf>,
    },
    /// Write a failing test from a bug report
    Repro {
        #[command(flatten)]
        common: Common,
        /// An issue or a stack trace: a file, - for standard input, or a GitHub issue's URL
        #[arg(long, value_name = "REPORT", conflicts_with = "tests")]
        report: PathBuf,
        /// Read the report and draft the test, but run nothing
        #[arg(long, conflicts_with_all = ["apply", "draft_pr"])]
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
        #[arg(long, value_name = "REV", group = "change", conflicts_with = "draft_pr")]
        since: Option<String>,
        /// Write the patch to your files if it is proven
        #[arg(long, conflicts_with = "since")]
        apply: bool,
    },
    /// Take back the last applied patch
    Undo(Place),
    /// Show what was detected, and what is missing
    Doctor(Common),
    /// List past runs, or open one
    Show(Show),
    /// Remove the cached copies of projects, and what killed runs have left
    Clean(Place),
    /// List the fixes that are remembered for a project
    Memory {
        #[command(flatten)]
        place: Place,
        /// Forget them, and the last green state
        #[arg(long)]
        clear: bool,
    },
    /// Print the script that makes a shell complete redgreen's commands and flags
    Completions { shell: clap_complete::Shell },
    /// Run the language server on standard input and output
    Lsp {
        /// Accepted for clients that pass it
        #[arg(long)]
        stdio: bool,
    },
}

#[derive(Args)]
pub struct Place {
    /// The project's folder. The commands that run tests also take a git URL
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
    /// The sandbox: auto, bubblewrap, landlock, container, seatbelt or none [default: auto]
    #[arg(long, value_name = "NAME")]
    isolation: Option<Isolation>,
    /// Clone a URL, reach GitHub, and install missing dependencies in a sandbox. The tests never get the network
    #[arg(long)]
    allow_network: bool,
    #[command(flatten)]
    models: ModelFlags,
    /// With --apply, write a revert or a patch of high risk without asking
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    sharing: Sharing,
}

/// A job, what it is to do, and where its result goes.
pub struct Order {
    pub job: Job,
    pub work: Work,
    pub sharing: Sharing,
}

pub enum Work {
    Task(Task),
    /// A task that needs a bug report, which may have to be fetched from this source.
    OnReport(PathBuf, Box<dyn Fn(BugReport) -> Task>),
}

impl Command {
    /// `None` for the commands that run no job.
    pub fn into_order(mut self) -> Result<Option<Order>, EngineError> {
        let sharing = self.common().map(|common| std::mem::take(&mut common.sharing)).unwrap_or_default();
        let order = |mut job: Job, work| {
            job.overrides.github_api_url = sharing.github_api_url.clone();
            Ok(Some(Order { job, work, sharing }))
        };
        let (job, task) = match self {
            Command::Lsp { .. } | Command::Show(_) | Command::Completions { .. } => return Ok(None),
            Command::Test(common) => (common.job(false), Task::Test),
            Command::Explain(common) => (common.job(false), Task::Explain),
            Command::Fix { common, apply, report: None, log } => {
                let log = log.map(|file| BuildLog::new(&read_input(&file, BuildLog::MAX_BYTES)?)).transpose()?;
                (Job { log, ..common.job(apply) }, Task::Fix)
            }
            Command::Fix { common, apply, report: Some(source), .. } => {
                return order(common.job(apply), Work::OnReport(source, Box::new(Task::FixReport)));
            }
            Command::Repro { common, report, analyze_only, expected_failure, apply } => {
                let task = move |mut report: BugReport| {
                    report.expected_failure = expected_failure;
                    if analyze_only { Task::Analyze(report) } else { Task::Reproduce(report) }
                };
                return order(common.job(apply), Work::OnReport(report, Box::new(task)));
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
        };
        order(job, Work::Task(task))
    }

    fn common(&mut self) -> Option<&mut Common> {
        match self {
            Command::Test(common) | Command::Explain(common) | Command::Doctor(common) => Some(common),
            Command::Fix { common, .. } | Command::Repro { common, .. } | Command::Verify { common, .. } => {
                Some(common)
            }
            _ => None,
        }
    }
}

impl Common {
    fn job(self, apply: bool) -> Job {
        let Common { place, tests, budget, proof_budget, test_timeout, isolation, allow_network, models, yes, .. } =
            self;
        let allow_network = allow_network.then_some(true);
        let overrides =
            Overrides { budget, proof_budget, test_timeout, isolation, allow_network, ..Overrides::default() };
        let tests = tests.iter().map(|id| test_id(id, &place.path)).collect();
        let confirm = yes.then(|| std::sync::Arc::new(|_: &_| true) as redgreen_engine::Confirm);
        models.onto(Job { overrides, tests, apply, confirm, ..Job::new(&place.path) })
    }
}

/// Takes an id as a shell completes it: with `./`, a closing slash, or the project's folder in front.
fn test_id(typed: &str, project: &Path) -> TestId {
    let (file, name) = typed.find("::").map_or((typed, ""), |at| typed.split_at(at));
    let from_here = || RelPath::below(&project.canonicalize().ok()?, &Path::new(file).canonicalize().ok()?);
    let in_project = RelPath::new(file).ok().filter(|file| file.under(project).exists());
    in_project.or_else(from_here).map_or_else(|| TestId::new(typed), |file| TestId::new(&format!("{file}{name}")))
}

pub fn read_report(file: &Path) -> Result<BugReport, EngineError> {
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
