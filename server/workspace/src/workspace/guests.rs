//! Takes the calls of other processes, such as a coding agent's server.
//!
//! Invariant: a guest's job queues like the user's, tests the files on disk, and shows the user no message. Only its own
//! guest cancels it.

use std::sync::Arc;

use redgreen_engine::{Call, Finished, PlannedCall, Task};
use redgreen_report::agent::Answer;
use tracing::{debug, info};

use super::Workspace;
use crate::guest::Guest;
use crate::job::{Adopt, FollowUp, JobPlan, Origin};
use crate::request::{Request, RequestId};
use crate::socket::{Entrance, Socket};
use crate::update::Update;

impl Workspace {
    /// From now on, other processes that work on this project use this workspace.
    pub fn share(&mut self) {
        match Socket::open(self.documents.root(), &self.settings.host, self.entrance.clone()) {
            Ok(socket) => self.socket = Some(socket),
            Err(error) => info!(%error, "the workspace is not shared with agents"),
        }
    }

    pub fn entrance(&self) -> Entrance {
        self.entrance.clone()
    }

    /// Whether no guest is waiting, and new ones go to another workspace.
    pub fn is_superseded(&self) -> bool {
        self.guests.is_empty() && self.socket.as_ref().is_some_and(Socket::is_taken)
    }

    pub(super) fn guest_called(&mut self, guest: Guest, call: &Call) {
        if self.is_stopped {
            return;
        }
        match PlannedCall::of(call, self.documents.root()) {
            Ok(planned) => {
                let id = self.queue.next_id();
                debug!(request = id.0, tool = call.name, "a guest calls");
                self.guests.insert(id, guest);
                self.queue.push(id, Request::Call(Box::new(planned)));
                self.start_queued();
            }
            Err(why) => guest.answer(move || Answer::refusal(&why)),
        }
    }

    pub(super) fn guest_left(&mut self, guest: u64) {
        let Some((&id, _)) = self.guests.iter().find(|(_, it)| it.id == guest) else { return };
        if self.activity.job().is_some_and(|job| job.plan.origin == Origin::Request(id)) {
            self.abandon();
            self.continue_round();
        } else {
            self.drop_queued(|request| request == id);
        }
    }

    pub(super) fn has_guest_job(&self) -> bool {
        self.activity.job().is_some_and(|job| job.plan.is_for_guest)
    }

    /// Whether the next request is to let a worker get ready. Calls in quick succession would otherwise never find one.
    pub(super) fn waits_for_worker(&self) -> bool {
        let Some(Request::Call(call)) = self.queue.first() else { return false };
        let can_use_worker = matches!(call.task, Task::Affected { .. } | Task::Experiment(_));
        can_use_worker && self.activity.is_prewarm() && self.background.lacked_worker
    }

    pub(super) fn start_call(&mut self, call: PlannedCall, origin: Origin) {
        let PlannedCall { mut task, tests, answers } = call;
        // The next call is to find a worker waiting.
        self.background.has_opened_source = true;
        self.documents.reload_all();
        let is_of_other_tree = matches!(task, Task::Verify(_) | Task::Reproduce(_)) || !answers.is_empty();
        let adopt = if is_of_other_tree || self.documents.has_unsaved() { Adopt::Never } else { Adopt::AsTheyCome };
        let mut follow_up = FollowUp::Nothing;
        if self.background.unseen_changes.are_pending() {
            self.abandon();
            // A worker keeps the dependencies that it has loaded.
            self.end_workers();
            if let Task::Affected { afresh } = &mut task {
                *afresh = true;
                if tests.is_empty() && adopt == Adopt::AsTheyCome {
                    follow_up = FollowUp::Cover { unseen_changes: self.background.unseen_changes.count() };
                }
            }
        }
        self.start(JobPlan { adopt, follow_up, answers, is_for_guest: true, ..JobPlan::new(task, tests, origin) });
    }

    /// Tells whoever has made a request that it has ended.
    pub(super) fn end_request(&mut self, id: RequestId, result: Option<Arc<Finished>>) {
        match (self.guests.remove(&id), result) {
            (Some(guest), Some(finished)) => guest.answer(move || Answer::of(&finished.report, &finished.mask)),
            (Some(_), None) => {}
            (None, result) => self.subscribers.send(Update::RequestEnded(id, result)),
        }
    }
}
