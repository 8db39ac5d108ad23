//! Drives a workspace without an editor. Its folder has no tests, so each job ends at once, with an error.

use std::sync::mpsc::Receiver;
use std::task::Waker;
use std::time::{Duration, Instant};

use redgreen_core::{Events, Outcome};
use redgreen_engine::track::WorkerPool;
use redgreen_engine::{Host, Job, Overrides, Task};
use tempfile::TempDir;

use super::{Configuration, Workspace};
use crate::job::{JobPlan, Origin};
use crate::request::{Request, RequestId};
use crate::update::{JobId, Update};

/// Only a test that has failed waits this long.
const TIME_LIMIT: Duration = Duration::from_secs(120);

struct Fixture {
    workspace: Workspace,
    updates: Receiver<Update>,
    _folder: TempDir,
}

impl Fixture {
    fn new() -> Fixture {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("project");
        std::fs::create_dir(&root).unwrap();
        let mut host = Host::current();
        host.env = [("HOME".to_owned(), folder.path().join("home").display().to_string())].into();
        // These name no address, so no server of this machine is asked for its models.
        host.env.extend(["OLLAMA_HOST", "LM_STUDIO_API_BASE"].map(|name| (name.to_owned(), "none://".to_owned())));
        let mut workspace = Workspace::new(&root, host, &WorkerPool::default(), Waker::noop().clone());
        let updates = workspace.subscribe();
        Fixture { workspace, updates, _folder: folder }
    }

    fn run_tests(&mut self) -> RequestId {
        self.workspace.submit(Request::RunTests(Vec::new())).unwrap()
    }

    fn running_job(&self) -> JobId {
        self.workspace.activity.job().unwrap().id
    }

    /// Lets all work end, and returns what [`ended`] gives.
    fn finish(&mut self) -> Vec<(RequestId, bool)> {
        let deadline = Instant::now() + TIME_LIMIT;
        while !self.workspace.is_idle() {
            assert!(Instant::now() < deadline, "the workspace does not come to rest");
            self.workspace.wait(Duration::from_secs(1));
        }
        ended(&self.updates)
    }
}

impl Drop for Fixture {
    fn drop(&mut self) {
        self.workspace.stop();
        self.workspace.join();
    }
}

/// The requests in the order of their ends, each with whether it has a result.
fn ended(updates: &Receiver<Update>) -> Vec<(RequestId, bool)> {
    let mut ended = Vec::new();
    for update in updates.try_iter() {
        if let Update::RequestEnded(id, result) = update {
            ended.push((id, result.is_some()));
        }
    }
    ended
}

#[test]
fn asked_jobs_run_in_turn_and_every_subscriber_gets_each_result() {
    let mut fixture = Fixture::new();
    let other_subscriber = fixture.workspace.subscribe();
    let want = [fixture.run_tests(), fixture.run_tests(), fixture.run_tests()].map(|id| (id, true));
    assert_eq!(fixture.finish(), want);
    assert_eq!(ended(&other_subscriber), want);
}

#[test]
fn a_request_that_needs_no_job_neither_waits_nor_stops_one() {
    let mut fixture = Fixture::new();
    let first = fixture.run_tests();
    let second = fixture.run_tests();
    let pause = fixture.workspace.submit(Request::Pause).unwrap();
    assert_eq!(fixture.finish(), [(pause, false), (first, true), (second, true)]);
}

#[test]
fn cancel_ends_the_running_job_and_the_queue() {
    let mut fixture = Fixture::new();
    let first = fixture.run_tests();
    let second = fixture.run_tests();
    let cancel = fixture.workspace.submit(Request::Cancel).unwrap();
    assert_eq!(fixture.finish(), [(first, false), (second, false), (cancel, false)]);
}

#[test]
fn cancelling_one_job_lets_the_next_start() {
    let mut fixture = Fixture::new();
    let first = fixture.run_tests();
    let second = fixture.run_tests();
    fixture.workspace.cancel_job(fixture.running_job());
    assert_eq!(fixture.finish(), [(first, false), (second, true)]);
}

#[test]
fn a_request_takes_the_place_of_background_work() {
    let mut fixture = Fixture::new();
    let configuration = Configuration {
        overrides: Overrides::default(),
        searches_in_background: true,
        reviews_in_background: true,
        asks_models: true,
        editor_models: Vec::new(),
        editor_chat: None,
    };
    fixture.workspace.configure(Some(configuration));
    fixture.workspace.start(JobPlan::new(Task::Test, Vec::new(), Origin::Background));
    let background = fixture.running_job();
    let request = fixture.run_tests();
    assert_ne!(fixture.running_job(), background);
    assert_eq!(fixture.finish(), [(request, true)]);
}

#[test]
fn a_panic_in_a_job_ends_only_that_job() {
    let mut fixture = Fixture::new();
    let workspace = &mut fixture.workspace;
    let origin = Origin::Request(workspace.queue.next_id());
    let job = Job { events: Events::to(|_| panic!("on purpose")), ..workspace.job() };
    workspace.launch(JobId::next(), JobPlan::new(Task::Test, Vec::new(), origin), job);
    fixture.finish();
    assert_eq!(fixture.workspace.view().last_report.unwrap().outcome, Outcome::ToolFailure);

    let next = fixture.run_tests();
    assert_eq!(fixture.finish(), [(next, true)]);
}
