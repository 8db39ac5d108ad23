//! What a workspace's own threads tell it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::task::Waker;

use redgreen_core::{RelPath, Report, TestId, Visit};
use redgreen_engine::track::{Overview, QuickResults};
use redgreen_engine::{Call, Finished};

use crate::assistants::Assistants;
use crate::guest::Guest;
use crate::on_save::QuickRun;
use crate::update::JobId;

pub enum Event {
    Job(JobId, JobEvent),
    DiskChanged(DiskChanges),
    /// The coverage map of the last session has been read.
    MapLoaded(Overview),
    /// With the number of the look that has found them.
    AssistantsFound(u64, Assistants),
    /// With the error.
    ChoiceNotStored(String),
    GuestCalled(Guest, Call),
    /// With their id. It also follows each answer.
    GuestLeft(u64),
}

pub enum JobEvent {
    Engine(redgreen_core::Event),
    Finished(Box<JobResult>, Overview),
    /// Tests do not run in the background in this sandbox. That says nothing about them.
    Refused(Box<JobResult>),
    QuickResults(QuickResults),
    QuickRunEnded(QuickRun),
    Reviewed(Box<Report>),
    /// `None` if no worker is waiting.
    Prewarmed(Option<RecordedValues>),
}

/// What each line held when a failing test last came by.
pub type RecordedValues = Vec<(TestId, Vec<Visit>)>;

pub struct JobResult {
    pub finished: Finished,
    /// The report's reason, for the log.
    pub masked_reason: String,
}

#[derive(Default, PartialEq)]
pub struct DiskChanges {
    /// Files that tests are likely to depend on.
    pub sources: BTreeSet<RelPath>,
    /// Prose, hidden files and those that git ignores. Tests may read them, and tools may write them all the time.
    pub incidental: BTreeSet<RelPath>,
    /// The same, for what is no copied file: links, modes, folders, and what runs borrow.
    pub surroundings: BTreeSet<PathBuf>,
    pub dependencies: bool,
}

#[derive(Clone)]
pub struct EventSender {
    sender: Sender<Event>,
    waker: Waker,
}

impl EventSender {
    pub fn channel(waker: Waker) -> (EventSender, Receiver<Event>) {
        let (sender, receiver) = mpsc::channel();
        (EventSender { sender, waker }, receiver)
    }

    /// Does nothing once the workspace is gone.
    pub fn send(&self, event: Event) {
        if self.sender.send(event).is_ok() {
            self.waker.wake_by_ref();
        }
    }
}
