//! The time from a coding agent's call to its answer, just after an edit on disk, on the project of `saves`.

use std::time::{Duration, Instant};

use redgreen_harness::Project;
use redgreen_harness::agent::Agent;
use serde_json::json;

use crate::generated::{RUNNERS, Runner};
use crate::saves::{BROKEN, SHAPE};
use crate::{Picked, median, plain_command, run_plain};

/// A model takes longer than this to write its next call.
const THINKING: Duration = Duration::from_secs(1);

pub fn print(picked: &Picked) {
    for (index, runner) in RUNNERS.iter().filter(|runner| picked.has_row("agent", runner.name)).enumerate() {
        if index == 0 {
            println!("\n| Project | Plain run | `run_tests` | In plain runs | `evaluate` | In plain runs |");
            println!("|---|---|---|---|---|---|");
        }
        let project = runner.generate(SHAPE);
        let [run, evaluate] = time_calls(&project, runner);
        let (file, slip) = runner.slip(SHAPE, 1);
        project.write(&file, slip);
        let command = plain_command(&project);
        let plain = run_plain(&project, &command).min(run_plain(&project, &command));
        let columns = |seconds: f64| format!("{:.0} ms | {:.3}", seconds * 1000.0, seconds / plain);
        println!("| {} | {plain:.2} s | {} | {} |", runner.name, columns(run), columns(evaluate));
    }
}

fn time_calls(project: &Project, runner: &Runner) -> [f64; 2] {
    let mut agent = Agent::start(project);
    agent.call("run_tests", json!({}));
    agent.logs("is_warm=true");
    let mut times: [Vec<f64>; 2] = Default::default();
    for number in BROKEN {
        let (file, text) = runner.module(SHAPE, number);
        let slip = runner.slip(SHAPE, number).1;
        let line = 1 + text.lines().zip(slip.lines()).take_while(|(old, new)| old == new).count();
        project.write(&file, slip);
        let evaluation = json!({"file": file, "line": line, "expression": "40 + 2"});
        let calls = [("run_tests", json!({}), "failing"), ("evaluate", evaluation, "42")];
        for (column, (tool, arguments, want)) in times.iter_mut().zip(calls) {
            let started = Instant::now();
            let answer = agent.call(tool, arguments);
            column.push(started.elapsed().as_secs_f64());
            assert!(answer.contains(want), "{answer}");
            std::thread::sleep(THINKING);
        }
        project.write(&file, text);
        assert!(agent.call("run_tests", json!({})).starts_with("passing"));
        std::thread::sleep(THINKING);
    }
    times.map(median)
}
