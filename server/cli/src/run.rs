//! Carries out one request: fetches what it names, runs its job, and hands the result to everyone who has asked for it.
//!
//! Invariant: what can be refused without a run is refused before it, and nothing that fails after it loses the result.

use std::io::IsTerminal;
use std::path::Path;
use std::time::Duration;

use redgreen_core::words::shell_line;
use redgreen_core::{Cancel, Mask, Outcome, Report, Stage, out_files};
use redgreen_engine::{Cloned, EngineError, Finished, GitUrl, Job, Proposal, Task};
use redgreen_report::{Live, Record, Timeline, files, outcome_name};

use crate::github::{GitHubAccess, Publisher};
use crate::output::{note, print_report};
use crate::progress::Progress;
use crate::request::{ReportAction, Request, Work, read_report};
use crate::sharing::{Sharing, is_on_offer};
use crate::signals::cancel_on_signal;
use crate::{actions, answers, assistants, browser, errors, prompt};

/// An open page asks for news more often than this.
const POLL_TIMEOUT: Duration = Duration::from_secs(1);
/// How long the result waits for a page that nobody has opened yet.
const OPEN_TIMEOUT: Duration = Duration::from_secs(60);

pub fn run(request: Request, json: bool) -> Result<Outcome, EngineError> {
    let Request { mut job, work, sharing } = request;
    let url = clone_url(&job.root);
    record_origin(&mut job, url.as_ref());
    let host = job.host.clone();
    let cancel = job.cancel.clone();
    let origin = job.origin.clone();
    let folder = job.root.clone();
    let can_apply = url.is_none() && !matches!(work, Work::Task(Task::Verify(Proposal::Since(_))));
    let input_diff = match &work {
        Work::Task(task) => task.diff().map(<[u8]>::to_vec),
        Work::OnReport { .. } => None,
    };

    let is_fix = matches!(work, Work::Task(Task::Fix) | Work::OnReport { action: ReportAction::Fix, .. });
    let job_for_hints = (is_fix && !json && !sharing.github_actions).then(|| job.clone());

    let timeline = Timeline::start();
    if let Some(out) = &sharing.out {
        prepare_out(out, &work)?;
    }
    let live = if sharing.ui { Some(serve_page(&mut job, url.is_some(), &timeline)?) } else { None };
    let muted = if sharing.github_actions { Some(actions::mute()?) } else { None };
    let may_ask = prompt::can_ask(json) && !sharing.github_actions;
    let (mut report, mask) = match run_job(job, work, url, &sharing, &timeline, may_ask) {
        Ok(done) => done,
        Err(error) => (Report { origin, ..errors::report_of(&error) }, Mask::of(&host.env)),
    };
    let events = timeline.events();

    let mut steps = Vec::new();
    if let Some(out) = &sharing.out {
        match files::write(&Record::new(&report, &events, &mask), out, input_diff.as_deref()) {
            Ok(()) => steps.push(format!("The report is in {}", out.join(out_files::HTML).display())),
            Err(error) => errors::add_to(&mut report, "The report was not written", &errors::unwritable(out, &error)),
        }
    }
    steps.extend(patch_steps(&report, can_apply && !sharing.draft_pr && !sharing.github_actions));
    steps.extend(job_for_hints.iter().flat_map(|job| assistants::hints(job, &report)));
    if let Some(live) = &live {
        live.end(&Record::new(&report, &events, &mask.keeping_literals()));
    }
    if sharing.github_actions {
        print_report(&mask.report(&report), json, &steps);
    } else if std::io::stdout().is_terminal() {
        print_report(&report, json, &steps);
    } else {
        // A pipe may lead to a log or to an agent, which can read the project's files but not its secrets.
        print_report(&mask.keeping_literals().report(&report), json, &steps);
    }
    if let Some(muted) = muted {
        actions::report(muted, &Record::new(&report, &[], &mask), &host, &folder, sharing.out.as_deref());
    }
    if let Some(live) = live {
        wait_for_page(&live, &cancel);
    }
    Ok(report.outcome)
}

/// `None` for a project on this machine.
fn clone_url(project: &Path) -> Option<GitUrl> {
    if project.exists() {
        return None;
    }
    GitUrl::parse(project.to_str()?)
}

fn record_origin(job: &mut Job, url: Option<&GitUrl>) {
    let mut words = Vec::new();
    for argument in std::env::args_os().skip(1) {
        let word = argument.to_string_lossy().into_owned();
        // Shown in this way, a URL has no login.
        words.push(GitUrl::parse(&word).map_or(word, |url| url.to_string()));
    }
    job.origin.command = Some(format!("redgreen {}", shell_line(words)));
    job.origin.project = url.map(GitUrl::to_string).unwrap_or_default();
    job.origin = job.full_origin();
}

fn prepare_out(out: &Path, work: &Work) -> Result<(), EngineError> {
    // A bug report is often called report.md, as redgreen's own is.
    if let Work::OnReport { source, .. } = work {
        let input = if source == Path::new("-") { Path::new("/dev/stdin") } else { source };
        if files::would_replace(out, input) {
            return Err(EngineError::BadInput(format!(
                "the report in {} would replace the bug report; give --out another folder",
                out.display()
            )));
        }
    }
    files::prepare(out).map_err(|error| errors::unwritable(out, &error))
}

fn serve_page(job: &mut Job, is_clone: bool, timeline: &Timeline) -> Result<Live, EngineError> {
    let mask = redgreen_engine::mask(job);
    let live = Live::start(&job.origin.project, timeline, mask.keeping_literals()).map_err(|error| {
        EngineError::Setup(format!("cannot serve the page on 127.0.0.1 ({error}); use --out instead"))
    })?;
    // A clone's files are not there yet, so its job has to look for secrets again.
    if !is_clone {
        job.mask = Some(mask);
    }
    note(&format!("Watch the run at {}", live.url()));
    browser::open(&job.host, live.url().as_ref());
    Ok(live)
}

fn wait_for_page(live: &Live, cancel: &Cancel) {
    if live.delivers_within(POLL_TIMEOUT, &Cancel::default()) || cancel.is_cancelled() {
        return;
    }
    note(&format!("Waiting up to a minute for {} to be opened. Ctrl-C ends the wait.", live.url()));
    live.delivers_within(OPEN_TIMEOUT, cancel);
}

/// What was done with the patch, or what could be.
fn patch_steps(report: &Report, suggests_apply: bool) -> Vec<String> {
    let mut steps = Vec::new();
    match &report.pull_request {
        Some(pull) if pull.created => steps.push(format!("Opened the draft pull request {}", pull.url)),
        Some(pull) => steps.push(format!("There is a pull request for this already: {}", pull.url)),
        None => {}
    }
    if report.applied {
        steps.push("Applied. `redgreen undo` takes it back.".to_owned());
    } else if suggests_apply && (is_on_offer(report) || report.outcome == Outcome::Preserved) {
        steps.push(match (&report.expectation, report.kind) {
            (Some(_), Some(redgreen_core::PatchKind::Revert)) => {
                "Your files are unchanged. Add --update-tests --apply to update the tests, or --apply to revert your change."
            }
            _ => "Your files are unchanged. Add --apply to write the patch.",
        }.to_owned());
    } else if suggests_apply && report.expectation.is_some() {
        steps.push("If the code is right, add --update-tests --apply to update the tests.".to_owned());
    }
    steps
}

/// Runs the job, with the fetching before it and the pull request after it.
fn run_job(
    mut job: Job,
    work: Work,
    url: Option<GitUrl>,
    sharing: &Sharing,
    timeline: &Timeline,
    may_ask: bool,
) -> Result<(Report, Mask), EngineError> {
    if url.is_some() && job.apply {
        let remedy = "a clone is removed at the end, so --apply has nothing to write to; use --out or --draft-pr";
        return Err(EngineError::BadInput(remedy.to_owned()));
    }
    let issue = issue_url(&work);
    let github = if url.is_some() {
        Some(GitHubAccess::new(&job, "a repository cannot be cloned")?)
    } else if issue.is_some() {
        Some(GitHubAccess::new(&job, "an issue cannot be fetched")?)
    } else if sharing.draft_pr {
        Some(GitHubAccess::new(&job, "a pull request cannot be opened")?)
    } else {
        None
    };

    let mut warnings = Vec::new();
    let progress;
    let task = match (work, &github, issue) {
        (Work::Task(task), ..) => {
            progress = start_progress(&job);
            task
        }
        (Work::OnReport { action, .. }, Some(github), Some(issue)) => {
            progress = start_progress(&job);
            timeline.listening(progress.events()).stage(Stage::Fetch);
            let leaves_sandbox = sharing.draft_pr || job.apply;
            action.task(github.read_issue(&issue, leaves_sandbox, &mut job, &mut warnings)?)
        }
        (Work::OnReport { source, action }, ..) => {
            // Standard input is read while the terminal is clear, and Ctrl-C still ends the process.
            let report = read_report(&source)?;
            progress = start_progress(&job);
            action.task(report)
        }
    };
    job.events = timeline.listening(progress.events());
    if job.confirm.is_none() {
        job.confirm = progress.confirm();
    }
    let clone = match (&url, &github) {
        (Some(url), Some(github)) => Some(Cloned::open(url, github.login_for(url).as_ref(), &mut job)?),
        _ => None,
    };
    let publisher = match &github {
        Some(github) if sharing.draft_pr => Some(Publisher::new(github, &job)?),
        _ => None,
    };

    assistants::settle_consent(&mut job, &task, may_ask);
    let mut finished = redgreen_engine::run(&job, task.clone());
    if may_ask {
        finished = answers::ask_questions(&mut job, &task, finished);
        if assistants::offer(&mut job, &task, &finished.report) {
            finished = redgreen_engine::run(&job, task.clone());
            finished = answers::ask_questions(&mut job, &task, finished);
        }
    }
    let Finished { mut report, mask, .. } = finished;
    let outcome = outcome_name(report.outcome);
    tracing::info!(root = %job.root.display(), %outcome, seconds = timeline.seconds(), "the job has ended");
    report.warnings.extend(warnings);
    if let Some(clone) = &clone {
        report.stats.seconds = timeline.seconds();
        report.warnings.extend(clone.warnings.iter().cloned());
    }
    if let Some(publisher) = publisher
        && let Err(error) = publisher.publish(&job, &mut report, &mask)
    {
        errors::add_to(&mut report, "No pull request was opened", &error);
    }
    Ok((report, mask))
}

/// The address of the bug report, if it is no file.
fn issue_url(work: &Work) -> Option<String> {
    let Work::OnReport { source, .. } = work else { return None };
    let source = source.to_str()?;
    if source.starts_with("https://") || source.starts_with("http://") { Some(source.to_owned()) } else { None }
}

/// From here on a signal cancels the job, and does not end the process at once.
fn start_progress(job: &Job) -> Progress {
    cancel_on_signal(job.cancel.clone());
    Progress::start()
}
