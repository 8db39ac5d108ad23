//! The command line. Scripts rely on these names: add to them, never rename them.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand};
use redgreen_agents::Client;
use redgreen_engine::Isolation;

use crate::model_flags::ModelFlags;
use crate::setup::Setup;
use crate::sharing::Sharing;
use crate::show::Show;

/// Shows why a test fails, proves fixes, and judges any change.
#[derive(Parser)]
#[command(name = "redgreen", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Log what is decided, and why, on standard error
    #[arg(long, global = true)]
    pub verbose: bool,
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
        /// Answer the last question with a value, or the type of an error; repeat it for each question, in order
        #[arg(long = "answer", value_name = "VALUE", allow_negative_numbers = true)]
        answers: Vec<String>,
        /// Your change was meant: make the tests that it has outdated expect what the code now gives
        #[arg(long, conflicts_with_all = ["report", "log", "answers"])]
        update_tests: bool,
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
        /// Reproduce on this revision, such as the reported release, and name the commit that has fixed it since
        #[arg(long, value_name = "REV", conflicts_with_all = ["analyze_only", "expected_failure"])]
        at: Option<String>,
        /// Write the test to your files; `redgreen undo` takes it back
        #[arg(long)]
        apply: bool,
    },
    /// Judge anyone's change: what it breaks, fixes or alters, and which of its lines no test runs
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
        /// Judge the change by the tests as it has edited them, and list the edits
        #[arg(long)]
        accept_test_edits: bool,
        /// Write the patch to your files if it is verified or preserved
        #[arg(long, conflicts_with = "since")]
        apply: bool,
    },
    /// Show the value of an expression just before a line runs in a test
    Eval {
        /// Where a statement starts
        #[arg(value_name = "FILE:LINE", id = "location")]
        location: String,
        /// In that file's language
        expression: String,
        #[command(flatten)]
        common: Common,
    },
    /// List the calls that a test makes of a function, with their arguments and results
    Trace {
        /// NAME, CLASS.NAME or FILE:NAME
        function: String,
        #[command(flatten)]
        common: Common,
    },
    /// Take back the last applied patch
    Undo(Place),
    /// List the models and agents that you have, and choose the one that `fix` asks; or register redgreen with a coding agent
    Setup(Setup),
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
    /// Serve a coding agent's tools on standard input and output, by the Model Context Protocol
    Mcp {
        /// The project's folder
        #[arg(default_value = ".")]
        path: PathBuf,
    },
    /// Be a coding agent's hook: send it back to work if it has broken, weakened or special-cased a test
    Hook {
        /// claude, codex, gemini, cursor or vscode
        agent: Client,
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
    /// The project's folder. The commands that run tests also take a git URL
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// Print one result object on standard output
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Common {
    #[command(flatten)]
    pub place: Place,
    /// Only this test, or those of this file or folder; may be repeated
    #[arg(long = "test", value_name = "ID")]
    pub tests: Vec<String>,
    /// Time for the search, or for comparing a change [default: 60, or some seconds if a search finds nothing]
    #[arg(long, value_name = "SECONDS")]
    pub budget: Option<f64>,
    /// If the suite takes longer than this, a proof runs only the affected tests [default: 300]
    #[arg(long, value_name = "SECONDS")]
    pub proof_budget: Option<f64>,
    /// Time after which one test counts as hanging [default: 30]
    #[arg(long, value_name = "SECONDS")]
    pub test_timeout: Option<f64>,
    /// The sandbox: auto, bubblewrap, landlock, container, seatbelt or none [default: auto]
    #[arg(long, value_name = "NAME")]
    pub isolation: Option<Isolation>,
    /// Clone a URL, reach GitHub, and install missing dependencies in a sandbox. The tests never get the network
    #[arg(long)]
    pub allow_network: bool,
    #[command(flatten)]
    pub models: ModelFlags,
    /// With --apply, write a revert or a patch of high risk without asking
    #[arg(long)]
    pub yes: bool,
    #[command(flatten)]
    pub sharing: Sharing,
}
