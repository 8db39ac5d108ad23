//! One file for each task. A command puts the stages together, and words the outcome.
//!
//! Invariant: no other module imports this one.

mod affected;
mod calls;
mod clean;
mod doctor;
mod experiment;
mod explain;
mod finished;
mod first_run;
mod fix;
mod fix_answers;
mod fix_dependencies;
mod fix_report;
mod flaky;
mod memory;
mod recorder;
mod task;
mod test;
mod update_tests;
mod verify;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use redgreen_core::{Patch, PatchKind, Report};
use tracing::{info, warn};

pub use self::calls::{PlannedCall, served_tools};
pub use self::finished::Finished;
use self::recorder::Recorder;
pub use self::task::{Call, Proposal, Task};
use crate::error::EngineError;
use crate::observe::report_context;
use crate::project::git::GitCache;
use crate::project::{Project, secrets};
use crate::propose::model::Model;
use crate::publish::apply;
use crate::request::{Consult, Job};
use crate::track::Tracker;
use crate::{reproduce, track};

const PANICKED: &str = "redgreen met a bug of its own; please report it with the text on standard error";
const FILES_CHANGED: &str = "Files changed while this ran. The result holds for them as they were at its start.";

/// Never fails: what goes wrong, a panic included, is the report's outcome.
pub fn run(job: &Job, task: Task) -> Finished {
    run_tracked(job, task, None)
}

/// With a tracker, the job is about the user's own tree, and its first run also updates the tracker's map.
pub fn run_tracked(job: &Job, task: Task, tracker: Option<&Arc<Tracker>>) -> Finished {
    let recorder = Recorder::start(task.command());
    let mut job = Job { events: recorder.events(job.events.clone()), ..job.clone() };
    if !matches!(task, Task::Fix | Task::Reproduce(_) | Task::FixReport(_)) {
        job.consult = Consult::No;
    }
    let mut finished = Finished::default();
    finished.report.origin = job.full_origin();
    let git = Arc::new(GitCache::default());
    if !task.is_housekeeping() {
        finished.mask = job.mask.take().unwrap_or_else(|| secrets::mask_with(&job, &git));
    }
    let name = task.name();
    let bug_report = match &task {
        Task::Analyze(report) | Task::Reproduce(report) | Task::FixReport(report) => report.start(),
        _ => String::new(),
    };
    info!(task = name, root = %job.root.display(), background = job.background, "a job starts");
    let on_project = OnProject { job: &job, tracker, git };
    let ended = match catch_unwind(AssertUnwindSafe(|| perform(&on_project, task, &mut finished))) {
        Ok(ended) => ended,
        Err(_) => Err(EngineError::Tool(PANICKED.to_owned())),
    };
    if let Err(error) = ended {
        error.conclude(&mut finished.report);
        finished.verified = None;
    }
    if finished.report.patch.is_none() {
        finished.report.kind = None;
    }
    let comment = reproduce::comment_for_reporter(&finished.report).filter(|_| !bug_report.is_empty());
    if let Some(reproduction) = &mut finished.report.reproduction {
        reproduction.report = bug_report;
        reproduction.comment = comment;
    }
    recorder.finish(&job, &mut finished);
    info!(task = name, outcome = ?finished.report.outcome, seconds = finished.report.stats.seconds, "the job has ended");
    finished
}

fn perform(on_project: &OnProject, task: Task, finished: &mut Finished) -> Result<(), EngineError> {
    let OnProject { job, tracker, .. } = *on_project;
    match task {
        Task::Undo => apply::undo(job, &mut finished.report),
        Task::Clean => clean::clean(job, finished),
        Task::Memory { clear } => memory::manage(job, clear, finished),
        Task::Analyze(report) => reproduce::analyze(job, &report, &mut finished.report),
        Task::Doctor => on_project.run(finished, |project, _, finished| doctor::doctor(project, finished)),
        Task::Test => on_project.run(finished, |project, _, finished| test::test(project, finished)),
        Task::Track(focus) => on_project.run(finished, |project, _, finished| {
            let tracker = tracker.ok_or_else(|| EngineError::Tool("tracking needs a coverage map".to_owned()))?;
            let run = track::track(tracker, project, &focus, &mut finished.report)?;
            finished.note_results(&run);
            Ok(())
        }),
        Task::Affected { afresh } => {
            on_project.run(finished, |project, _, finished| affected::run(project, tracker, afresh, finished))
        }
        Task::Experiment(call) => {
            on_project.run(finished, |project, _, finished| experiment::run(project, tracker, &call, finished))
        }
        Task::Explain => on_project.run(finished, |project, _, finished| explain::explain(project, finished)),
        Task::Fix => on_project.run(finished, fix_answers::fix),
        Task::UpdateTests => {
            on_project.run(finished, |project, _, finished| update_tests::update_tests(project, finished))
        }
        Task::Reproduce(report) => on_project.run(finished, |project, model, finished| {
            reproduce::reproduce(project, model, &report, &mut finished.report)
        }),
        Task::Narrow(fault) => {
            on_project.run(finished, |project, _, finished| reproduce::narrow(project, &fault, &mut finished.report))
        }
        Task::FixReport(report) => on_project
            .run(finished, |project, model, finished| fix_report::fix_report(project, model, &report, finished)),
        Task::Verify(proposal) => {
            on_project.run(finished, |project, _, finished| verify::verify(project, proposal, finished))
        }
        Task::ProveAgain(patch) => {
            on_project.run(finished, |project, _, finished| verify::prove_again(project, patch, finished))
        }
        Task::Review(since) => {
            on_project.run(finished, |project, _, finished| verify::review_in_place(project, since, finished))
        }
    }
}

/// What every command that runs tests does before and after its own work.
struct OnProject<'a> {
    job: &'a Job,
    tracker: Option<&'a Arc<Tracker>>,
    git: Arc<GitCache>,
}

impl OnProject<'_> {
    fn run(
        &self,
        finished: &mut Finished,
        command: impl FnOnce(&Project, Option<&Model>, &mut Finished) -> Result<(), EngineError>,
    ) -> Result<(), EngineError> {
        let job = self.job;
        job.canonical_root()?;
        let settings = job.settings()?;
        let model = Model::open(job, &settings, &finished.mask, &mut finished.report)?;
        let mut project = Project::open(job, settings, &finished.mask, self.git.clone(), &mut finished.report)?;
        if let Some(tracker) = self.tracker {
            project.runs = tracker.clone();
        }
        let ended = command(&project, model.as_ref(), finished);
        if let Some(model) = &model {
            model.conclude(job, &mut finished.report);
            if finished.report.patch.is_none() {
                finished.verified = None;
            }
        }
        ended?;
        let report = &mut finished.report;
        if finished.verified.is_none() && report.patch.is_some() && report.kind != Some(PatchKind::TestUpdate) {
            report.kind = Some(PatchKind::Reproduction);
        }
        report_context::place_diffs(&project, report);
        report_context::suspects(&project, report);
        if !project.mirror.is_current(&project.sandbox) {
            info!("files changed while the job ran");
            report.warnings.push(FILES_CHANGED.to_owned());
        }
        if job.apply
            && let Err(error) = write_patch(job, finished.preserved.as_ref(), report)
        {
            warn!(%error, "the patch is not applied");
            // The patch and what was said of it stay in the report, so that the work is not lost.
            report.warnings.push(report.reason.clone());
            report.end(error.outcome(), format!("The patch is proven, but was not applied: {error}."));
        }
        Ok(())
    }
}

/// A report holds a patch only if that is a proven fix, a confirmed reproduction or an update of tests.
/// A `preserved` change is no fix.
fn write_patch(job: &Job, preserved: Option<&Patch>, report: &mut Report) -> Result<(), EngineError> {
    if let Some(patch) = report.patch.as_ref().or(preserved)
        && apply::consent(job, report)?
    {
        apply::apply(job, patch)?;
        report.applied = true;
    }
    Ok(())
}
