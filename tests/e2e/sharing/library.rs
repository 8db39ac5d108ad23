//! The library's API, and its example.

use redgreen::{Event, Job, Outcome, Stage};

use super::*;

#[path = "../../../server/cli/examples/fix.rs"]
mod example;

pub fn in_project(project: &Project, job: Job) -> Job {
    project.env.iter().fold(job, |job, (name, value)| job.env(name, value))
}

/// The example works in the current folder, so this test starts itself again there.
#[test]
fn the_example_fixes_a_project() {
    if std::env::var_os("REDGREEN_TEST_EXAMPLE").is_some() {
        return assert_eq!(example::main(), std::process::ExitCode::SUCCESS);
    }
    let project = shop().with("REDGREEN_TEST_EXAMPLE", "yes");
    let args = ["--exact", "sharing::library::the_example_fixes_a_project", "--nocapture"];
    let shown = succeeds(project.command(std::env::current_exe().unwrap()).args(args));
    has_all(&shown, &["Proving the patch...", "fails-before: 3 of 3 runs", "+  return price + tax;"]);
    assert_eq!(project.read("cart.js"), CODE);
}

#[test]
fn a_job_is_cancelled_by_a_call_or_by_being_dropped() {
    let project = shop_with("await new Promise((go) => setTimeout(go, 600_000));");
    for by_call in [true, false] {
        let running = in_project(&project, Job::test(&project.root)).start();
        assert!(running.events().any(|event| matches!(event, Event::Stage { stage: Stage::Observe })));
        if by_call {
            running.cancel();
            assert_eq!(running.wait().report().outcome, Outcome::Cancelled);
        } else {
            drop(running);
        }
        assert_eq!(entries(beside(&project, "cache/redgreen/layers")), [] as [PathBuf; 0]);
    }
}

#[test]
fn bad_input_is_an_outcome() {
    let project = shop();
    for job in
        [Job::reproduce(&project.root, ""), Job::verify(&project.root, "no diff"), Job::fix(project.root.join("gone"))]
    {
        let finished = in_project(&project, job).start().wait();
        assert_eq!((finished.report().outcome, finished.diff()), (Outcome::BadInput, None));
        assert!(finished.markdown().starts_with("## redgreen: Bad input"));
    }
}
