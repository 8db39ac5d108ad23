//! The flags that say where a result goes.

use std::path::PathBuf;

use clap::Args;
use redgreen_core::{Outcome, Report};

const HEADING: &str = "Sharing";

#[derive(Args, Default)]
pub struct Sharing {
    /// Write report.md, report.json, report.html and candidate.patch to this folder
    #[arg(help_heading = HEADING, long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Serve a live page of the run, to this machine only
    #[arg(help_heading = HEADING, long)]
    pub ui: bool,
    /// Push the patch as a new branch, and open a draft pull request. Needs --confirm-github-write
    #[arg(help_heading = HEADING, long, requires = "confirm_github_write", conflicts_with = "show_prompt")]
    pub draft_pr: bool,
    /// Confirm that --draft-pr may write to GitHub
    #[arg(help_heading = HEADING, long, requires = "draft_pr")]
    confirm_github_write: bool,
    /// For GitHub Enterprise, such as https://HOST/api/v3
    #[arg(help_heading = HEADING, long, value_name = "URL")]
    pub github_api_url: Option<String>,
    /// Print annotations for GitHub Actions, and write the job's summary and the step's outputs
    #[arg(help_heading = HEADING, long, conflicts_with = "json")]
    pub github_actions: bool,
}

/// Whether a patch of this report has been shown to do what it says, and so may be applied or pushed.
pub fn is_on_offer(report: &Report) -> bool {
    matches!(report.outcome, Outcome::Verified | Outcome::Partial | Outcome::TestOnly | Outcome::Reproduced)
}
