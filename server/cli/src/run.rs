//! Carries out one order: fetches what it names, runs its job, and hands the result to everyone who has asked for it.
//!
//! Invariant: what can be refused without a run is refused before it, and nothing that fails after it loses the result.

use std::cell::LazyCell;
use std::io::IsTerminal;
use std::path::Path;
use std::time::Duration;

use redgreen_core::words::{sentence, shell_line};
use redgreen_core::{Cancel, Mask, Outcome, Report, Stage};
use redgreen_engine::{Cloned, EngineError, Finished, GitUrl, Job, Proposal, Task};
use redgreen_report::{Live, Record, Timeline, files};

use crate::args::{Order, Work, read_report};
use crate::github::{Hub, Publisher};
use crate::progress::Progress;
use crate::sharing::Sharing;
use crate::{actions, browser, cancel_on_signal, note, print};

/// An open page asks for news more often than this.
const NEXT_POLL: Duration = Duration::from_secs(1);
/// How long the result waits for a page that nobody has opened yet.
const OPENING: Duration = Duration::from_secs(60);

pub fn run(order: Order, json: bool) -> Result<Outcome, EngineError> {
    let Order { mut job, work, sharing } = order;
    let url = job.root.to_str().filter(|_| !job.root.exists()).and_then(GitUrl::parse);
    describe(&mut job, url.as_ref());
    let (host, cancel, origin) = (job.host.clone(), job.cancel.clone(), job.origin.clone());
    let folder = job.root.clone();
    let can_apply = url.is_none() && !matches!(work, Work::Task(Task::Verify(Proposal::Since(_))));

    let judged = match &work {
        Work::Task(task) => task.diff().map(<[u8]>::to_vec),
        Work::OnReport(source, _) => {
            spare_the_report(source, &sharing)?;
            None
        }
    };

    let timeline = Timeline::start();
    let live = open(&sharing, &job, &timeline)?;
    let muted = sharing.github_actions.then(actions::mute).transpose()?;
    let (mut report, mask) = match perform(job, work, url, &sharing, &timeline) {
        Ok(done) => done,
        Err(error) => (Report { origin, ..refusal(&error) }, Mask::of(&host.env)),
    };
    let events = timeline.events();

    let mut steps = Vec::new();
    if let Some(out) = &sharing.out {
        match files::write(&Record::new(&report, &events, &mask), out, judged.as_deref()) {
            Ok(()) => steps.push(format!("The report is in {}", out.join("report.html").display())),
            Err(error) => fall_short(&mut report, "The report was not written", &unwritable(out, &error)),
        }
    }
    let report = &report;
    steps.extend(report.pull_request.iter().map(|pull| match pull.created {
        true => format!("Opened the draft pull request {}", pull.url),
        false => format!("There is a pull request for this already: {}", pull.url),
    }));
    if report.applied {
        steps.push("Applied. `redgreen undo` takes it back.".to_owned());
    } else if is_on_offer(report) && can_apply && !sharing.draft_pr && !sharing.github_actions {
        steps.push("Your files are unchanged. Add --apply to write the patch.".to_owned());
    }
    if let Some(live) = &live {
        live.end(&Record::new(report, &events, &mask.keeping_literals()));
    }
    if sharing.github_actions {
        print(&mask.report(report), json, &steps);
    } else if std::io::stdout().is_terminal() {
        print(report, json, &steps);
    } else {
        // A pipe may lead to a log or to an agent, which can read the project's files but not its secrets.
        print(&mask.keeping_literals().report(report), json, &steps);
    }
    if let Some(muted) = muted {
        actions::report(muted, &Record::new(report, &[], &mask), &host, &folder, sharing.out.as_deref());
    }
    if let Some(live) =
        live.filter(|live| !live.delivers_within(NEXT_POLL, &Cancel::default()) && !cancel.is_cancelled())
    {
        note(&format!("Waiting up to a minute for {} to be opened. Ctrl-C ends the wait.", live.url()));
        live.delivers_within(OPENING, &cancel);
    }
    Ok(report.outcome)
}

/// A bug report is often called report.md, as redgreen's own is.
fn spare_the_report(source: &Path, sharing: &Sharing) -> Result<(), EngineError> {
    let input = if source == Path::new("-") { Path::new("/dev/stdin") } else { source };
    match &sharing.out {
        Some(out) if files::would_replace(out, input) => Err(EngineError::BadInput(format!(
            "the report in {} would replace the bug report; give --out another folder",
            out.display()
        ))),
        _ => Ok(()),
    }
}

/// Whether a patch of this report has been shown to do what it says.
pub fn is_on_offer(report: &Report) -> bool {
    matches!(report.outcome, Outcome::Verified | Outcome::Partial | Outcome::Reproduced)
}

pub fn refusal(error: &EngineError) -> Report {
    Report::new(error.outcome(), sentence(&error.to_string()))
}

/// The job has its answer, which stays in the report, but something else that was asked for has failed.
fn fall_short(report: &mut Report, what: &str, error: &EngineError) {
    (report.outcome, report.reason) = (error.outcome(), format!("{what}: {error}. {}", report.reason));
}

pub fn unwritable(out: &Path, error: &std::io::Error) -> EngineError {
    EngineError::BadInput(format!(
        "cannot write to {} ({error}); give --out a folder that you can write",
        out.display()
    ))
}

fn describe(job: &mut Job, url: Option<&GitUrl>) {
    let word = |word: std::ffi::OsString| {
        let word = word.to_string_lossy().into_owned();
        // Shown in this way, a URL has no login.
        GitUrl::parse(&word).map_or(word, |url| url.to_string())
    };
    job.origin.command = Some(format!("redgreen {}", shell_line(std::env::args_os().skip(1).map(word))));
    job.origin.project = url.map(GitUrl::to_string).unwrap_or_default();
    job.origin = job.full_origin();
}

/// Gets the places ready where the result is to go.
fn open(sharing: &Sharing, job: &Job, timeline: &Timeline) -> Result<Option<Live>, EngineError> {
    sharing.out.iter().try_for_each(|out| files::prepare(out).map_err(|error| unwritable(out, &error)))?;
    if !sharing.ui {
        return Ok(None);
    }
    let live =
        Live::start(&job.origin.project, timeline, redgreen_engine::mask(job).keeping_literals()).map_err(|error| {
            EngineError::Setup(format!("cannot serve the page on 127.0.0.1 ({error}); use --out instead"))
        })?;
    note(&format!("Watch the run at {}", live.url()));
    browser::open(&job.host, live.url().as_ref());
    Ok(Some(live))
}

fn perform(
    mut job: Job,
    work: Work,
    url: Option<GitUrl>,
    sharing: &Sharing,
    timeline: &Timeline,
) -> Result<(Report, Mask), EngineError> {
    let issue = match &work {
        Work::OnReport(source, _) => {
            source.to_str().filter(|it| it.starts_with("https://") || it.starts_with("http://"))
        }
        Work::Task(_) => None,
    };
    if url.is_some() && job.apply {
        let remedy = "a clone is removed at the end, so --apply has nothing to write to; use --out or --draft-pr";
        return Err(EngineError::BadInput(remedy.to_owned()));
    }
    let needs = [
        (url.is_some(), "a repository cannot be cloned"),
        (issue.is_some(), "an issue cannot be fetched"),
        (sharing.draft_pr, "a pull request cannot be opened"),
    ];
    let hub = needs.iter().find(|(is_needed, _)| *is_needed).map(|(_, need)| Hub::new(&job, need)).transpose()?;
    let (cancel, mut warnings) = (job.cancel.clone(), Vec::new());
    let progress = LazyCell::new(|| {
        cancel_on_signal(cancel);
        Progress::start()
    });
    let task = match (&work, hub.as_ref().zip(issue)) {
        (Work::Task(task), _) => task.clone(),
        // Standard input is read while the terminal is clear, and Ctrl-C still ends the process.
        (Work::OnReport(source, make), None) => make(read_report(source)?),
        (Work::OnReport(_, make), Some((hub, issue))) => {
            timeline.listening(progress.events()).stage(Stage::Fetch);
            make(hub.read(issue, sharing.draft_pr || job.apply, &mut job, &mut warnings)?)
        }
    };
    job.events = timeline.listening(progress.events());
    job.confirm = job.confirm.take().or_else(|| progress.confirm());
    let login = |url: &GitUrl| hub.as_ref()?.login().filter(|login| url.to_string().starts_with(&login.site));
    let clone = url.map(|url| Cloned::open(&url, login(&url).as_ref(), &mut job)).transpose()?;
    let publisher = hub.as_ref().filter(|_| sharing.draft_pr).map(|hub| Publisher::new(hub, &job)).transpose()?;

    let Finished { mut report, mask, .. } = redgreen_engine::run(&job, task);
    if clone.is_some() {
        report.stats.seconds = timeline.seconds();
    }
    report.warnings.extend(warnings.into_iter().chain(clone.iter().flat_map(|clone| clone.warnings.clone())));
    if let Some(Err(error)) = publisher.map(|publisher| publisher.publish(&job, &mut report, &mask)) {
        fall_short(&mut report, "No pull request was opened", &error);
    }
    Ok((report, mask))
}
