//! Speed, beside a plain run of the same tests and beside other tools. Names given as arguments pick tables or rows.

mod agent;
mod editing;
mod generated;
mod growth;
mod localisation;
mod mutation;
mod proposers;
mod ranking;
mod real;
mod reproduction;
mod saves;
mod scale;

use std::process::Stdio;
use std::time::{Duration, Instant};

use redgreen_harness::{Project, node};
use serde_json::Value;

use crate::generated::RUNNERS;

const ROUNDS: usize = 5;

type Fixture = fn() -> Project;

struct SmallProject {
    name: &'static str,
    fixture: Fixture,
    rounds: usize,
    /// The seconds for which trials are counted.
    budget: &'static str,
}

fn small_projects() -> Vec<SmallProject> {
    let others: [(&str, Fixture); 3] = [
        ("unittest", || Project::fixture("unittest/one_slip").without_pytest()),
        ("Django", || Project::fixture("unittest/django").without_pytest()),
        ("Mocha", || node::project("mocha_one_slip")),
    ];
    let all = RUNNERS.iter().map(|runner| (runner.name, runner.fixture)).chain(others);
    all.map(|(name, fixture)| {
        // A round under a build tool takes a minute.
        let (rounds, budget) = if ["Maven", "Gradle"].contains(&name) { (1, "20") } else { (ROUNDS, "4") };
        SmallProject { name, fixture, rounds, budget }
    })
    .collect()
}

/// The arguments: names, and options in the form `--NAME=VALUE`.
struct Picked(Vec<String>);

impl Picked {
    /// No name picks all.
    fn has(&self, name: &str) -> bool {
        self.0.iter().all(|arg| arg.starts_with('-')) || self.0.iter().any(|arg| arg == name)
    }

    /// `saves` picks all of a table's rows, and `saves-pytest` one.
    fn has_row(&self, table: &str, row: &str) -> bool {
        self.has(table) || self.has(&format!("{table}-{row}"))
    }

    fn option(&self, name: &str) -> Option<&str> {
        self.0.iter().find_map(|arg| arg.strip_prefix("--")?.strip_prefix(name)?.strip_prefix('='))
    }
}

fn main() {
    let picked = Picked(std::env::args().skip(1).collect());
    if picked.has("real") {
        real::print(&picked);
    }
    if small_projects().iter().map(|project| project.name).chain(["four-bugs"]).any(|name| picked.has(name)) {
        print_fixes(&picked);
    }
    mutation::print(&picked);
    growth::print(&picked);
    saves::print(&picked);
    agent::print(&picked);
    let tables: [(&str, &dyn Fn()); 5] = [
        ("localisation", &|| localisation::print(&picked)),
        ("proposers", &proposers::print),
        ("reproduction", &reproduction::print),
        ("scale", &scale::print),
        ("editing", &editing::print),
    ];
    tables.iter().filter(|(name, _)| picked.has(name)).for_each(|(_, print)| print());
}

fn print_fixes(picked: &Picked) {
    println!(
        "| Project | Plain run | Trials per plain run | Fixed and proven, in plain runs | The same, first time | Peak memory |"
    );
    println!("|---|---|---|---|---|---|");
    for SmallProject { name, fixture, rounds: count, budget } in small_projects() {
        if !picked.has(name) {
            continue;
        }
        let [plain, fixable, unfixable] = [(); 3].map(|()| fixture());
        let found = unfixable.run(&["test"]).is("failing").json;
        put_out_of_reach(&unfixable, &found);
        let command = plain_command(&plain);
        let first = fix(&fixable);

        let mut rounds: [Vec<f64>; 4] = Default::default();
        for _ in 0..count {
            let (seconds, fixed, searched) = (run_plain(&plain, &command), fix(&fixable), search(&unfixable, budget));
            let figures = [
                seconds,
                searched.trials_per_second() * seconds,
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
    if picked.has("four-bugs") {
        let (plain, fixable) = (node::project("node_test_four_slips"), node::project("node_test_four_slips"));
        let command = plain_command(&plain);
        let first = fix(&fixable).seconds;
        let seconds = median((0..ROUNDS).map(|_| run_plain(&plain, &command)).collect());
        let runs = median((0..ROUNDS).map(|_| fix(&fixable).seconds / run_plain(&plain, &command)).collect());
        println!("| node:test, four bugs | {seconds:.2} s | | {runs:.1} | {:.1} | |", first / seconds);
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

impl Measured {
    fn stat(&self, name: &str) -> f64 {
        self.json["stats"][name].as_f64().unwrap()
    }

    /// From the start of the first trial to the end of the last.
    fn trials_per_second(&self) -> f64 {
        self.stat("trials") / self.stat("trial_seconds")
    }
}

/// For failures that no edit mends.
fn search(project: &Project, budget: &str) -> Measured {
    measure(project, &["fix", "--budget", budget], &["no_fix"])
}

fn fix(project: &Project) -> Measured {
    // A remembered fix would spare the search.
    let _ = std::fs::remove_dir_all(&project.env["XDG_STATE_HOME"]);
    measure(project, &["fix"], &["verified"])
}

fn measure(project: &Project, args: &[&str], outcomes: &[&str]) -> Measured {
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
    assert!(outcomes.iter().any(|outcome| json["outcome"] == *outcome), "{json:#}");
    Measured { json, seconds, megabytes }
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
