//! Carries out requests: at once, or when the jobs that were asked for before them have ended.
//!
//! Invariant: a request that has waited is planned only when its turn comes, for the files and findings as they are then.

use redgreen_core::TestId;
use redgreen_core::words::{brief, list};
use redgreen_engine::{Assistant, Proposal, Task};
use tracing::debug;

use super::Workspace;
use crate::assistants::Help;
use crate::choices::Choice;
use crate::job::{Adopt, Answer, FollowUp, JobPlan, Origin};
use crate::request::{Request, RequestId};
use crate::schedule::Trigger;
use crate::update::JobId;

const PAUSED: &str = "Paused: tests run only on command, until “Resume” (`resume`)";
const HOW_TO_RESTORE: &str = "“Restore Dismissed Fixes” (`restoreDismissed`) brings it back";
const NO_QUESTION: &str = "No question is open; “Find a Fix” (`fix`) asks one if it cannot confirm a fix";
const TEST_NAME_WIDTH: usize = 60;

impl Workspace {
    /// Returns at once. An error is a sentence for the user; otherwise `Update::RequestEnded` follows, sooner or later.
    pub fn submit(&mut self, mut request: Request) -> Result<RequestId, String> {
        self.update_view();
        self.mark_stale();
        let id = self.queue.next_id();
        if self.has_asked_job() && self.needs_job(&request) {
            // The jobs before it may find another fix, which the user has not seen.
            if let Request::Apply { patch_id: patch_id @ None, .. } = &mut request {
                *patch_id = self.findings.fix.as_ref().map(|fix| fix.patch_id());
            }
            if let Request::Answer { call: call @ None, .. } = &mut request {
                *call = Some(self.view().open_question().ok_or(NO_QUESTION)?.call.clone());
            }
            debug!(request = id.0, "a request is queued");
            self.queue.push(id, request);
            let running = if self.has_guest_job() {
                "a coding agent's job"
            } else {
                "the running job; “Cancel” (`cancel`) stops both"
            };
            self.inform(format!("Queued behind {running}"));
        } else {
            self.perform(id, request)?;
        }
        Ok(id)
    }

    /// Stops this job, if it is still running. The requests that wait for it go on.
    pub fn cancel_job(&mut self, id: JobId) {
        if self.activity.job().is_some_and(|job| job.id == id) {
            self.cancel_all_but_queue();
            self.inform("Cancelled");
        }
    }

    /// Starts the first waiting request, unless a job that was asked for is running.
    pub(super) fn start_queued(&mut self) {
        while !self.activity.is_asked()
            && !self.waits_for_worker()
            && let Some((id, request)) = self.queue.pop()
        {
            self.mark_stale();
            // The request before it has sent this very edit, and the editor has yet to make it.
            let fix = self.findings.fix.as_ref().map(|fix| fix.verified.patch());
            if matches!(request, Request::Apply { .. }) && fix.is_some() && fix == self.pending_patch() {
                self.end_request(id, None);
                continue;
            }
            if let Err(why) = self.perform(id, request) {
                self.warn(why);
                self.end_request(id, None);
            }
        }
    }

    /// Returns whether a waiting request was meant.
    pub(super) fn drop_queued(&mut self, is_meant: impl Fn(RequestId) -> bool) -> bool {
        let dropped = self.queue.remove(is_meant);
        for &id in &dropped {
            self.end_request(id, None);
        }
        !dropped.is_empty()
    }

    fn needs_job(&mut self, request: &Request) -> bool {
        match request {
            Request::RunTests(_)
            | Request::Fix { .. }
            | Request::Answer { .. }
            | Request::Verify { .. }
            | Request::Reproduce { .. }
            | Request::Call(_)
            | Request::Narrow { .. } => true,
            Request::Apply { .. } => {
                self.documents.reload_all();
                self.findings.fix.as_ref().is_some_and(|fix| !fix.is_current(&self.documents))
            }
            Request::UpdateExpectation
            | Request::Consent { .. }
            | Request::KeepResult { .. }
            | Request::Undo
            | Request::Dismiss
            | Request::RestoreDismissed
            | Request::Mute(_)
            | Request::Unmute(_)
            | Request::Pause
            | Request::Resume
            | Request::Cancel => false,
        }
    }

    fn perform(&mut self, id: RequestId, request: Request) -> Result<(), String> {
        let origin = Origin::Request(id);
        match request {
            Request::RunTests(tests) => self.run_tests(tests, origin),
            Request::Fix { tests, help } => self.fix(tests, help, origin)?,
            Request::Consent { assistant, agrees } => self.consent(*assistant, agrees),
            Request::Answer { value, call } => self.answer(value, call.as_deref(), origin)?,
            Request::Verify { since, tests, accepts_test_edits } => {
                self.verify(since, tests, accepts_test_edits, origin)
            }
            Request::KeepResult { kept, input } => self.keep_result(kept, input.as_deref())?,
            Request::Reproduce { report, help } => self.reproduce(Task::Reproduce(report), help, origin)?,
            Request::Narrow { fault, help } => self.reproduce(Task::Narrow(fault), help, origin)?,
            Request::Apply { kind, patch_id } => self.apply_fix(kind, patch_id.as_deref(), origin)?,
            Request::UpdateExpectation => self.update_expectation()?,
            Request::Undo => self.undo()?,
            Request::Dismiss => self.dismiss()?,
            Request::RestoreDismissed => self.restore_dismissed(),
            Request::Mute(tests) => self.mute(tests),
            Request::Unmute(tests) => self.unmute(&tests)?,
            Request::Pause => self.pause(),
            Request::Resume => self.resume(),
            Request::Call(call) => self.start_call(*call, origin),
            Request::Cancel => self.cancel(),
        }
        if self.activity.job().is_none_or(|job| job.plan.origin != origin) {
            self.end_request(id, None);
        }
        Ok(())
    }

    fn run_tests(&mut self, tests: Vec<TestId>, origin: Origin) {
        if tests.is_empty() {
            self.background.schedule.clear();
        }
        self.start(JobPlan::new(Task::Test, tests, origin).followed_by(FollowUp::ScheduleSearch));
    }

    fn fix(&mut self, tests: Vec<TestId>, help: Help, origin: Origin) -> Result<(), String> {
        self.check_help(&help)?;
        self.background.schedule.clear();
        self.new_tests.release(&tests);
        let plan = match help {
            Help::None => self.plan_fix(tests, origin),
            help => JobPlan { help, ..JobPlan::new(Task::Fix, tests, origin) },
        };
        self.start(plan);
        Ok(())
    }

    fn check_help(&self, help: &Help) -> Result<(), String> {
        match help {
            Help::From(assistant) if !self.settings.assistants.consents.allows(assistant) => {
                Err(format!("Nothing is sent to {} before you agree to that", assistant.name))
            }
            Help::FromSettings if self.job().settings().map_err(|it| it.to_string())?.model_name().is_none() => {
                Err(Assistant::NONE_FOUND.to_owned())
            }
            _ => Ok(()),
        }
    }

    fn consent(&mut self, assistant: Assistant, agrees: bool) {
        self.settings.assistants.consents.note(&assistant, agrees);
        self.storage.store_consent(self.job(), assistant, agrees);
        self.look_for_assistants();
    }

    fn answer(&mut self, value: String, call: Option<&str>, origin: Origin) -> Result<(), String> {
        self.documents.reload_all();
        let experiments = self.findings.experiments.as_ref().ok_or(NO_QUESTION)?;
        let question = experiments.question.as_ref().ok_or(NO_QUESTION)?;
        if !self.documents.is_current(&experiments.snapshot) {
            return Err(
                "The files have changed since that question, so it is withdrawn; “Find a Fix” (`fix`) asks anew"
                    .to_owned(),
            );
        }
        if call.is_some_and(|call| call != question.call) {
            return Err(format!("Another question has taken the place of that one. {}", question.sentence()));
        }
        if value.trim().is_empty() {
            return Err(format!(
                "{} Give the answer by a code action, or after “Answer the Question” (`answer`)",
                question.sentence()
            ));
        }
        let answer = Some(Answer { call: question.call.clone(), value });
        let plan = JobPlan::new(Task::Fix, experiments.searched.clone(), origin);
        // The model that has written a candidate must write it again.
        let help = experiments.help.clone();
        self.reload_consents();
        self.check_help(&help)?;
        self.start(JobPlan { adopt: Adopt::OnlySearch, answer, help, ..plan });
        Ok(())
    }

    fn verify(&mut self, since: String, tests: Vec<TestId>, accepts_test_edits: bool, origin: Origin) {
        let plan = JobPlan::new(Task::Verify(Proposal::Since(since)), tests, origin);
        // Its failures are those of the old revision, and its patch is already in the files.
        self.start(JobPlan { adopt: Adopt::Never, accepts_test_edits, ..plan });
    }

    fn reproduce(&mut self, task: Task, help: Help, origin: Origin) -> Result<(), String> {
        self.check_help(&help)?;
        let plan = JobPlan::new(task, Vec::new(), origin).followed_by(FollowUp::AddReproduction);
        self.start(JobPlan { adopt: Adopt::Never, help, ..plan });
        Ok(())
    }

    fn dismiss(&mut self) -> Result<(), String> {
        let fix = self.findings.fix.take().ok_or("There is no fix to dismiss")?;
        let noun = fix.kind.noun();
        for id in fix.verified.targets() {
            let note = format!("You have dismissed the {noun} that was found; {HOW_TO_RESTORE}.");
            self.findings.no_fix.insert(id.clone(), note);
        }
        self.choose(Choice::Dismiss(fix.patch_id()));
        self.store_results(None);
        self.inform(format!("Dismissed the {noun}; {HOW_TO_RESTORE}"));
        Ok(())
    }

    fn restore_dismissed(&mut self) {
        self.choose(Choice::RestoreDismissed);
        self.findings.no_fix.clear();
        self.inform("Dismissed fixes may be offered again");
        // A search that is under way still has them as dismissed.
        if !self.activity.is_asked() {
            self.abandon();
        }
        self.schedule(Trigger::Request);
    }

    fn mute(&mut self, tests: Vec<TestId>) {
        self.inform(format!("Muted {}; “Unmute All Tests” (`unmute`) takes that back", names(&tests)));
        self.choose(Choice::Mute(tests));
    }

    fn unmute(&mut self, named: &[TestId]) -> Result<(), String> {
        let is_named = |id: &&TestId| named.is_empty() || named.iter().any(|name| name.includes(id));
        let tests: Vec<TestId> = self.choices.muted.iter().filter(is_named).cloned().collect();
        if tests.is_empty() {
            return Err("No such test is muted".to_owned());
        }
        self.inform(format!("Unmuted {}", names(&tests)));
        self.choose(Choice::Unmute(tests));
        self.schedule(Trigger::Request);
        Ok(())
    }

    fn pause(&mut self) {
        self.choose(Choice::Pause);
        self.background.schedule.clear();
        if !self.activity.is_asked() {
            self.abandon_saying(PAUSED);
            self.background.round = None;
        }
        self.end_workers();
        self.inform(PAUSED);
    }

    fn resume(&mut self) {
        self.choose(Choice::Resume);
        self.schedule(Trigger::Request);
        self.inform("Resumed");
    }

    fn cancel(&mut self) {
        let of_guests: Vec<RequestId> = self.guests.keys().copied().collect();
        let had_work = self.cancel_all_but_queue() | self.drop_queued(|id| !of_guests.contains(&id));
        self.inform(match had_work {
            true => "Cancelled",
            false if self.has_guest_job() => "Only a coding agent's job is running; stop that in the agent",
            false => "Nothing is running",
        });
    }

    /// Returns whether a job was running, or was about to.
    fn cancel_all_but_queue(&mut self) -> bool {
        let was_waiting = self.background.schedule.clear();
        let was_running = !self.has_guest_job() && self.abandon().is_some();
        self.background.round = None;
        self.background.schedule.forget_later();
        was_running || was_waiting
    }

    fn choose(&mut self, choice: Choice) {
        self.choices.apply(&choice);
        self.mark_tests_changed();
        self.storage.store_choice(self.job_with_buffers(), choice);
    }
}

fn names(tests: &[TestId]) -> String {
    list(tests.iter().map(|id| brief(id.short(), TEST_NAME_WIDTH)))
}
