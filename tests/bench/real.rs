//! `fix` on real projects. `--projects=FOLDER` has one in each of its folders, ready to run, with a failing test.
//! `--budget=SECONDS` is passed on, to show what the early stop loses.

use std::path::PathBuf;

use redgreen_core::{Cancel, TestId};
use redgreen_harness::Project;
use redgreen_runners::RunRequest;

use crate::{Picked, measure, plain_command, run_plain};

const OUTCOMES: [&str; 5] = ["verified", "partial", "unconfirmed", "no_fix", "flaky"];

pub fn print(picked: &Picked) {
    let Some(folder) = picked.option("projects") else { return };
    let mut roots: Vec<PathBuf> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    roots.sort();
    println!(
        "| Project | Runner | Plain run | Outcome | After | In plain runs | Trials a second | A trial | Its test |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    for root in roots {
        let name = root.file_name().unwrap().to_string_lossy().into_owned();
        let mut project = Project::new(&[]);
        project.root = root.canonicalize().unwrap();
        let plain = run_plain(&project, &plain_command(&project));
        let budget = picked.option("budget").map(|seconds| format!("--budget={seconds}"));
        let fixed = measure(&project, &["fix"].into_iter().chain(budget.as_deref()).collect::<Vec<_>>(), &OUTCOMES);
        let workers = std::thread::available_parallelism().unwrap().get() as f64;
        let test = test_seconds(&project, fixed.json["failures"][0]["id"].as_str().unwrap());
        println!(
            "| {name} | {} | {plain:.1} s | {} | {:.1} s | {:.1} | {:.0} | {:.1} ms | {:.1} ms |",
            fixed.json["runners"][0]["name"].as_str().unwrap(),
            fixed.json["outcome"].as_str().unwrap(),
            fixed.seconds,
            fixed.seconds / plain,
            fixed.trials_per_second(),
            1000.0 * workers / fixed.trials_per_second(),
            1000.0 * test,
        );
    }
}

/// As its runner counts them, in a run of the whole suite.
fn test_seconds(project: &Project, test: &str) -> f64 {
    let run = project.suite().run(&RunRequest::default(), &Cancel::default()).unwrap();
    run.results[&TestId::new(test)].seconds
}
