//! Turns a command's arguments into a job and its task, and reads the files that they name.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use redgreen_core::{MAX_DIFF_BYTES, Report};
use redgreen_engine::{BugReport, BuildLog, Call, EngineError, Job, Overrides, Proposal, Task, test_id};
use serde_json::{Value, json};

use crate::args::{Command, Common, Place};
use crate::sharing::Sharing;

/// A job, what it is to do, and where its result goes.
pub struct Request {
    pub job: Job,
    pub work: Work,
    pub sharing: Sharing,
}

pub enum Work {
    Task(Task),
    /// A task that needs a bug report, which has still to be read or fetched from `source`.
    OnReport {
        source: PathBuf,
        action: ReportAction,
    },
}

/// What is to be done with a bug report.
#[derive(Clone)]
pub enum ReportAction {
    Analyze { expected_failure: bool },
    Reproduce { expected_failure: bool, at: Option<String> },
    Fix,
}

impl ReportAction {
    pub fn task(self, mut report: BugReport) -> Task {
        match self {
            ReportAction::Analyze { expected_failure } => {
                report.expected_failure = expected_failure;
                Task::Analyze(report)
            }
            ReportAction::Reproduce { expected_failure, at } => {
                report.at = at;
                report.expected_failure = expected_failure;
                Task::Reproduce(report)
            }
            ReportAction::Fix => Task::FixReport(report),
        }
    }
}

impl Request {
    /// `None` for the commands that run no job.
    pub fn of(command: Command) -> Result<Option<Request>, EngineError> {
        let request = match command {
            Command::Lsp { .. }
            | Command::Mcp { .. }
            | Command::Hook { .. }
            | Command::Show(_)
            | Command::Setup(_)
            | Command::Completions { .. } => {
                return Ok(None);
            }
            Command::Test(common) => Request::new(common, false, Work::Task(Task::Test)),
            Command::Explain(common) => Request::new(common, false, Work::Task(Task::Explain)),
            Command::Doctor(common) => Request::new(common, false, Work::Task(Task::Doctor)),
            Command::Fix { common, apply, update_tests: true, .. } => {
                Request::new(common, apply, Work::Task(Task::UpdateTests))
            }
            Command::Fix { common, apply, report: None, log, answers, .. } => {
                let mut request = Request::new(common, apply, Work::Task(Task::Fix));
                request.job.answers = answers;
                if let Some(file) = log {
                    request.job.log = Some(BuildLog::new(&read_input(&file, BuildLog::MAX_BYTES)?)?);
                }
                request
            }
            Command::Fix { common, apply, report: Some(source), answers, .. } => {
                let mut request = Request::new(common, apply, Work::OnReport { source, action: ReportAction::Fix });
                request.job.answers = answers;
                request
            }
            Command::Repro { common, report: source, analyze_only, expected_failure, at, apply } => {
                let action = if analyze_only {
                    ReportAction::Analyze { expected_failure }
                } else {
                    ReportAction::Reproduce { expected_failure, at }
                };
                Request::new(common, apply, Work::OnReport { source, action })
            }
            Command::Verify { common, patch, since, accept_test_edits, apply } => {
                let proposal = match patch {
                    Some(file) => Proposal::Diff(read_input(&file, MAX_DIFF_BYTES)?),
                    None => Proposal::Since(since.unwrap_or_default()),
                };
                let mut request = Request::new(common, apply, Work::Task(Task::Verify(proposal)));
                request.job.accepts_test_edits = accept_test_edits;
                request
            }
            Command::Eval { location, expression, common } => {
                let parts = location.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse::<u32>().ok()?)));
                let (file, line) = parts.ok_or_else(|| {
                    EngineError::BadInput(format!("`{location}` names no line; write it as FILE:LINE"))
                })?;
                let file = test_id(file, &common.place.path).to_string();
                Request::experiment(common, "evaluate", json!({"file": file, "line": line, "expression": expression}))?
            }
            Command::Trace { function, common } => Request::experiment(common, "trace", json!({"function": function}))?,
            Command::Undo(place) => Request::housekeeping(&place, Task::Undo),
            Command::Memory { place, clear } => Request::housekeeping(&place, Task::Memory { clear }),
            Command::Clean(place) => Request::housekeeping(&place, Task::Clean),
        };
        Ok(Some(request))
    }

    fn new(common: Common, apply: bool, work: Work) -> Request {
        let project = &common.place.path;
        let mut job = Job::new(project);
        job.apply = apply;
        job.tests = common.tests.iter().map(|id| test_id(id, project)).collect();
        job.overrides = Overrides {
            budget: common.budget,
            proof_budget: common.proof_budget,
            test_timeout: common.test_timeout,
            isolation: common.isolation,
            // Without the flag, the settings decide.
            allow_network: common.allow_network.then_some(true),
            github_api_url: common.sharing.github_api_url.clone(),
            ..Overrides::default()
        };
        if common.yes {
            job.confirm = Some(Arc::new(|_: &Report| true));
        }
        common.models.apply_to(&mut job);
        Request { job, work, sharing: common.sharing }
    }

    /// For a tool that looks at one test.
    fn experiment(mut common: Common, name: &str, mut arguments: Value) -> Result<Request, EngineError> {
        match &std::mem::take(&mut common.tests)[..] {
            [] => {}
            [test] => arguments["test"] = test_id(test, &common.place.path).as_str().into(),
            _ => return Err(EngineError::BadInput("this looks at one test; give --test once".to_owned())),
        }
        Ok(Request::new(common, false, Work::Task(Task::Experiment(Call { name: name.to_owned(), arguments }))))
    }

    /// For a command that runs no test.
    fn housekeeping(place: &Place, task: Task) -> Request {
        Request { job: Job::new(&place.path), work: Work::Task(task), sharing: Sharing::default() }
    }
}

pub fn read_report(file: &Path) -> Result<BugReport, EngineError> {
    BugReport::new(&read_input(file, BugReport::MAX_BYTES)?)
}

/// A file, or standard input for `-`.
fn read_input(file: &Path, limit: usize) -> Result<Vec<u8>, EngineError> {
    let read = if file == Path::new("-") {
        read_past(io::stdin(), limit)
    } else {
        File::open(file).and_then(|opened| read_past(opened, limit))
    };
    read.map_err(|error| {
        EngineError::BadInput(format!("cannot read {}: {error}; give a file, or - for standard input", file.display()))
    })
}

/// Reads one byte past `limit`, so that whoever gets too much can refuse it.
fn read_past(source: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
