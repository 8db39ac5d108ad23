//! The time from a save to its failure in the editor, on a project of 60 modules and 600 tests, beside a plain run and
//! the tools that also run only the affected tests.

use std::time::Instant;

use redgreen_harness::client::{Client, WARM};
use redgreen_harness::{Project, tool};
use serde_json::json;

use crate::generated::{RUNNERS, Runner, Shape};
use crate::{Picked, median, run_plain};

pub const SHAPE: Shape = Shape::of(60);

/// For a runner, the command to beat, where `{file}` is the saved file.
const RIVALS: [(&str, &str); 3] = [
    ("pytest", "{testmon} -m pytest --testmon"),
    ("Jest", "node_modules/.bin/jest --findRelatedTests {file}"),
    ("Vitest", "node_modules/.bin/vitest related {file} --run"),
];

pub fn print(picked: &Picked) {
    for (index, runner) in RUNNERS.iter().filter(|runner| picked.has_row("saves", runner.name)).enumerate() {
        if index == 0 {
            println!(
                "\n| Project | Plain run | Save to failure | In plain runs | The first save | Affected tests only |"
            );
            println!("|---|---|---|---|---|---|");
        }
        let (name, [edited, plain]) = (runner.name, [(); 2].map(|()| runner.generate(SHAPE)));
        let saves = time_saves(&edited, runner);
        let rival = RIVALS.iter().find(|rival| rival.0 == name);
        let rival = rival.map_or(String::new(), |(_, command)| format!("{:.2} s", time_rival(&plain, runner, command)));
        let (file, slip) = runner.slip(SHAPE, 1);
        plain.write(&file, slip);
        let command = plain.run(&["doctor"]).json["runners"][0]["command"].as_str().unwrap().to_owned();
        // The first run warms caches and daemons. The quicker one is the harder to beat.
        let seconds = run_plain(&plain, &command).min(run_plain(&plain, &command));
        let (first, save) = (saves[0], median(saves));
        let [save_ms, first_ms] = [save, first].map(|seconds| seconds * 1000.0);
        println!("| {name} | {seconds:.2} s | {save_ms:.0} ms | {:.3} | {first_ms:.0} ms | {rival} |", save / seconds);
    }
}

/// Each round breaks another module.
pub const BROKEN: [usize; 5] = [7, 19, 31, 43, 55];

fn time_saves(project: &Project, runner: &Runner) -> Vec<f64> {
    let mut client = Client::start(project, json!({ "lowPriority": true }));
    BROKEN.iter().for_each(|&number| client.open(&runner.module(SHAPE, number).0));
    client.hears(WARM);
    let round = |number| {
        let (file, text) = runner.module(SHAPE, number);
        client.retype(&file, &runner.slip(SHAPE, number).1);
        let started = Instant::now();
        client.save(&file);
        client.until("the failure", |client| client.marks().iter().any(|mark| mark.ends_with("test-failure")));
        let seconds = started.elapsed().as_secs_f64();
        client.retype(&file, &text);
        client.save(&file);
        client.sees(&[]);
        client.hears(WARM);
        seconds
    };
    BROKEN.map(round).to_vec()
}

/// From a saved file to the end of the command, with whatever it keeps between runs in place.
fn time_rival(project: &Project, runner: &Runner, command: &str) -> f64 {
    let round = |number| {
        let (file, text) = runner.module(SHAPE, number);
        let mut command = command.replace("{file}", &file);
        if command.contains("{testmon}") {
            command = command.replace("{testmon}", tool("python-testmon/bin/python").to_str().unwrap());
        }
        let green = project.command("/bin/sh").args(["-c", &command]).env_remove("PYTHONDONTWRITEBYTECODE").output();
        assert!(green.unwrap().status.success(), "`{command}` should pass");
        project.write(&file, runner.slip(SHAPE, number).1);
        let seconds = run_plain(project, &command);
        project.write(&file, text);
        seconds
    };
    median(BROKEN.map(round).to_vec())
}
