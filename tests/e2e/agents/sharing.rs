//! An editor and an agent on one project.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{fixed, project};
use crate::models::holds;
use crate::support::agent::Agent;
use crate::support::client::Client;

#[test]
fn they_share_one_workspace_and_the_agent_goes_on_without_the_editor() {
    let project = project();
    let mut editor = Client::with_status(&project, json!({"search": false, "review": false}));
    let mut agent = Agent::start(&project);
    holds(&agent.call("run_tests", json!({})), &["failing: 1 failed"]);
    editor.rests_failing(&["test_slugs.py::test_marks"]);
    assert!(!agent.new_log().contains("a job starts"));
    let sockets = project.outer.path().join("state/redgreen/sockets");
    assert_eq!(sockets.metadata().unwrap().permissions().mode() & 0o777, 0o700);

    // The user's unsaved text is not the agent's.
    editor.open("slugs.py");
    editor.retype("slugs.py", &fixed());
    editor.catch_up();
    holds(&agent.call("run_tests", json!({})), &["failing: 1 failed"]);

    editor.server.kill().unwrap();
    project.write("slugs.py", fixed());
    holds(&agent.call("run_tests", json!({})), &["passing: 0 failed, 3 passed"]);
}

mod slow {
    use std::time::{Duration, Instant};

    use rustix::process::{Pid, Signal, kill_process};

    use super::*;
    use crate::models::SLUG;
    use crate::sandbox::processes_with;
    use crate::support::client::PATIENCE;

    #[test]
    fn neither_cancels_the_others_job() {
        let project = project();
        project.write("test_waits.py", "import time\ndef test_waits():\n    time.sleep(3)\n");
        let mut editor = Client::verbose(&project, json!({"run": "manual"}));
        let mut agent = Agent::start(&project);
        let call = agent.begin("run_tests", json!({}));
        editor.logs("a guest calls");
        editor.command("cancel", json!([]));
        editor.hears("Only a coding agent's job is running");
        editor.command("runTests", json!([]));
        holds(&agent.answer(call), &["failing: 1 failed, 3 passed"]);

        let call = agent.begin("run_tests", json!({"tests": ["."]}));
        editor.logs("a guest calls");
        agent.cancel(call);
        editor.hears("test_marks fails");
    }

    #[test]
    fn a_call_leaves_an_editor_that_is_suspended() {
        let project = project();
        project.write("test_waits.py", "import time\ndef test_waits():\n    time.sleep(2)\n");
        let mut editor = Client::verbose(&project, json!({"run": "manual"}));
        let mut agent = Agent::start(&project);
        let call = agent.begin("run_tests", json!({}));
        editor.logs("a guest calls");
        kill_process(Pid::from_child(&editor.server), Signal::STOP).unwrap();
        let answer = agent.answer(call);
        editor.server.kill().unwrap();
        holds(&answer, &["failing: 1 failed, 3 passed"]);
    }

    #[test]
    fn an_editor_that_starts_later_takes_the_workspace_over() {
        let project = project();
        let mut agent = Agent::start(&project);
        agent.call("run_tests", json!({}));
        let mut editor = Client::verbose(&project, json!({}));
        holds(&agent.call("run_tests", json!({})), &["failing: 1 failed"]);
        editor.logs("a guest calls");
    }

    #[test]
    fn whoever_is_killed_at_whatever_moment_the_survivor_works_and_no_process_is_left() {
        let mut random = fastrand::Rng::with_seed(21);
        for round in 0..12 {
            let project = project();
            let start_editor = || Client::with_status(&project, json!({"search": false, "review": false}));
            let editor = (round % 4 != 3).then(start_editor);
            let [mut first, mut second] = [(); 2].map(|()| Agent::start(&project));
            first.call("run_tests", json!({}));
            project.write("slugs.py", fixed());
            first.begin("run_tests", json!({"tests": ["."]}));
            let call = second.begin("trace", json!({"function": "slug", "test": "test_marks"}));
            std::thread::sleep(Duration::from_millis(random.u64(0..1500)));
            let mut editor = match (round % 4, editor) {
                (0, Some(mut editor)) => editor.server.kill().map(|()| None).unwrap(),
                (1, editor) => first.server.stdin.take().and(editor),
                (_, editor) => first.server.kill().map(|()| editor).unwrap(),
            };
            holds(&second.answer(call), &["gives 'really-yes-really'"]);
            project.write("slugs.py", SLUG);
            holds(&second.call("run_tests", json!({})), &["failing: 1 failed"]);
            if let Some(editor) = &mut editor {
                editor.rests_failing(&["test_slugs.py::test_marks"]);
                editor.server.kill().unwrap();
            }
            drop((first, second));
            let started = Instant::now();
            while processes_with(project.outer.path().to_str().unwrap()) > 0 {
                assert!(started.elapsed() < PATIENCE, "round {round} has left a process");
                std::thread::sleep(Duration::from_millis(50));
            }
        }
    }
}
