//! Speed, as ratios to a plain run of the same tests, measured side by side. Names given as arguments pick rows.

mod editing;
mod reproduction;
mod saves;
mod scale;
mod tournament;

use std::process::Stdio;
use std::time::{Duration, Instant};

use redgreen_harness::{Project, jvm, node};
use serde_json::Value;

const ROUNDS: usize = 5;

type Fixture = fn() -> Project;

/// A name, a project with one bug, the number of rounds, and the seconds for which trials are counted.
const ROWS: &[(&str, Fixture, usize, &str)] = &[
    ("pytest", || Project::fixture("pytest/one_slip"), ROUNDS, "4"),
    ("node:test", || node::project("node_test_one_slip"), ROUNDS, "4"),
    ("Jest", || node::project("jest_one_slip"), ROUNDS, "6"),
    ("Vitest", || node::project("vitest_one_slip"), ROUNDS, "6"),
    // A round under a build tool takes a minute.
    ("Maven", || jvm::project("maven_one_slip"), 1, "20"),
    ("Gradle", || jvm::project("gradle_one_slip"), 1, "20"),
];

fn main() {
    let picked: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let is_picked = |name: &str| picked.is_empty() || picked.iter().any(|picked| picked == name);
    println!(
        "| Project | Plain run | Trials per plain run | Fixed and proven, in plain runs | The same, first time | Peak memory |"
    );
    println!("|---|---|---|---|---|---|");
    for (name, fixture, count, budget) in ROWS.iter().filter(|(name, ..)| is_picked(name)) {
        let (plain, fixable, unfixable) = (fixture(), fixture(), fixture());
        let found = unfixable.run(&["test"]).is("failing").json;
        put_out_of_reach(&unfixable, &found);
        let command = plain_command(&plain);
        let first = fix(&fixable);

        let mut rounds: [Vec<f64>; 4] = Default::default();
        for _ in 0..*count {
            let (seconds, fixed, searched) = (
                run_plain(&plain, &command),
                fix(&fixable),
                measure(&unfixable, &["fix", "--budget", budget], "no_fix"),
            );
            let stat = |name: &str| searched.json["stats"][name].as_f64().unwrap();
            let figures = [
                seconds,
                stat("trials") / stat("trial_seconds") * seconds,
                fixed.seconds / seconds,
                searched.megabytes.max(fixed.megabytes),
            ];
            rounds.iter_mut().zip(figures).for_each(|(column, figure)| column.push(figure));
        }
        let [seconds, trials, runs, megabytes] = rounds.map(median);
        println!(
            "| {name} | {seconds:.2} s | {trials:.0} | {runs:.1} | {:.1} | {megabytes:.0} MB |",
            first.seconds / seconds
        );
    }
    if is_picked("four-bugs") {
        let (plain, fixable) = (node::project("node_test_four_slips"), node::project("node_test_four_slips"));
        let command = plain_command(&plain);
        let first = fix(&fixable).seconds;
        let seconds = median((0..ROUNDS).map(|_| run_plain(&plain, &command)).collect());
        let runs = median((0..ROUNDS).map(|_| fix(&fixable).seconds / run_plain(&plain, &command)).collect());
        println!("| node:test, four bugs | {seconds:.2} s | | {runs:.1} | {:.1} | |", first / seconds);
    }
    if is_picked("tournament") {
        tournament::print();
    }
    if is_picked("reproduction") {
        reproduction::print();
    }
    if is_picked("scale") {
        scale::print();
    }
    saves::print(is_picked);
    if is_picked("editing") {
        editing::print();
    }
}

/// The command that a user would type, run twice to warm its caches and daemons.
fn plain_command(project: &Project) -> String {
    let command = project.run(&["doctor"]).json["runners"][0]["command"].as_str().unwrap().to_owned();
    run_plain(project, &command);
    run_plain(project, &command);
    command
}

/// Makes each failing test expect a number that no edit gives, so that the search tries every candidate.
fn put_out_of_reach(project: &Project, found: &Value) {
    for failure in found["failures"].as_array().unwrap() {
        let (file, expected) = (failure["file"].as_str().unwrap(), failure["expected"].as_str().unwrap());
        let mut lines: Vec<String> = project.read(file).lines().map(str::to_owned).collect();
        let line = &mut lines[failure["line"].as_u64().unwrap() as usize - 1];
        let at = line.rfind(expected).unwrap_or_else(|| panic!("{file} does not spell out {expected}"));
        line.replace_range(at..at + expected.len(), "987654321");
        project.write(file, lines.join("\n") + "\n");
    }
}

/// With its caches warm, as in a terminal.
fn run_plain(project: &Project, command: &str) -> f64 {
    let started = Instant::now();
    let output = project
        .command("/bin/sh")
        .args(["-c", command])
        .env_remove("PYTHONDONTWRITEBYTECODE")
        .env("GRADLE_OPTS", "-Dorg.gradle.daemon.idletimeout=120000")
        .output()
        .unwrap();
    assert_eq!(
        output.status.code(),
        Some(1),
        "`{command}` should run, and fail: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    started.elapsed().as_secs_f64()
}

struct Measured {
    json: Value,
    seconds: f64,
    /// Of redgreen itself, without the runners that it starts.
    megabytes: f64,
}

fn fix(project: &Project) -> Measured {
    // A remembered fix would spare the search.
    let _ = std::fs::remove_dir_all(&project.env["XDG_STATE_HOME"]);
    measure(project, &["fix"], "verified")
}

fn measure(project: &Project, args: &[&str], outcome: &str) -> Measured {
    let (started, result) = (Instant::now(), project.outer.path().join("result.json"));
    let output = std::fs::File::create(&result).unwrap();
    let mut job = project.redgreen().args(args).arg("--json").stdout(output).stderr(Stdio::null()).spawn().unwrap();
    let mut megabytes: f64 = 0.0;
    while job.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", job.id())).unwrap_or_default();
        let peak = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<f64>().ok());
        megabytes = megabytes.max(peak.unwrap_or(0.0) / 1024.0);
        std::thread::sleep(Duration::from_millis(5));
    }
    let seconds = started.elapsed().as_secs_f64();
    let json: Value = serde_json::from_slice(&std::fs::read(result).unwrap()).unwrap();
    assert_eq!(json["outcome"], outcome, "{json:#}");
    Measured { json, seconds, megabytes }
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
