//! Trials per second beside the mutants per second of mutmut, Stryker and PIT, on the same code and tests.
//!
//! Invariant: both rates leave out the start and the first run of the suite, and both sides have two workers. Each
//! mutant and each trial runs one test, and no mutant hangs or goes untested.

use std::io::{BufRead, BufReader};
use std::time::Instant;

use redgreen_harness::{Project, node, tool};

use crate::generated::{RUNNERS, Runner, Shape};
use crate::{Picked, search};

const WORKERS: usize = 2;
/// A peer needs a green suite, and redgreen a red one.
const GREEN: Shape = Shape { functions: 30, ..Shape::of(10) };
const RED: Shape = Shape { hopeless: 2, ..GREEN };

/// A runner, its peer, what that needs in a project, and its run.
type Row = (&'static str, &'static str, fn(&Runner) -> Project, fn(&Project) -> Mutated);

const ROWS: [Row; 4] = [
    ("pytest", "mutmut", |runner| (runner.fixture)().with("VIRTUAL_ENV", tool("python-mutmut")), mutmut),
    ("Jest", "Stryker", with_stryker, |project| stryker(project, "jest")),
    ("Vitest", "Stryker", with_stryker, |project| stryker(project, "vitest")),
    ("Maven", "PIT", with_pit, pit),
];

struct Mutated {
    mutants: f64,
    per_second: f64,
    /// Of the whole command.
    seconds: f64,
}

pub fn print(picked: &Picked) {
    let rows = ROWS.iter().filter(|(name, ..)| picked.has_row("mutation", name));
    for (index, (name, peer, equipped, mutate)) in rows.enumerate() {
        if index == 0 {
            println!("\n| Project | Peer | Its mutants a second | Trials a second | Ratio | Its whole run | `fix` |");
            println!("|---|---|---|---|---|---|---|");
        }
        let runner = RUNNERS.iter().find(|runner| runner.name == *name).unwrap();
        let Mutated { mutants, per_second, seconds } = mutate(&runner.fill(equipped(runner), GREEN));
        let ours = search(&runner.fill(equipped(runner), RED).configured(&format!("workers = {WORKERS}")), "30");
        let (rate, trials) = (ours.trials_per_second(), ours.stat("trials"));
        println!(
            "| {name} | {peer} | {per_second:.1} | {rate:.0} | {:.1} | {mutants} in {seconds:.1} s | {trials} in {:.1} s |",
            rate / per_second,
            ours.seconds
        );
    }
}

/// Its default is its fast way: a fork of one warm pytest for each mutant. The rate is the one that it prints.
fn mutmut(project: &Project) -> Mutated {
    project.write("pyproject.toml", project.read("pyproject.toml") + "\n[tool.mutmut]\nsource_paths = [\"shop\"]\n");
    let log = Log::of(project, &format!("\"$VIRTUAL_ENV/bin/mutmut\" run --max-children {WORKERS}"));
    // Its progress line starts with how many are done, of how many.
    let progress = log.line("🎉").1.rsplit('\r').find(|part| part.contains("🎉")).unwrap();
    let mutants = number_after(progress, "/");
    Mutated { mutants, per_second: number_after(log.line("mutations/second").1, ""), seconds: log.seconds }
}

/// Stryker needs a later Node.js than the other rows have, so redgreen gets that too.
fn with_stryker(runner: &Runner) -> Project {
    let project = (runner.fixture)();
    std::fs::remove_dir_all(project.root.join("node_modules")).unwrap();
    let project = node::equip(project, "stryker");
    let path = format!("{}:{}", tool("node26/bin").display(), project.env["PATH"]);
    project.with("PATH", path)
}

fn stryker(project: &Project, runner: &str) -> Mutated {
    let settings = serde_json::json!({
        "testRunner": runner,
        "coverageAnalysis": "perTest",
        "ignoreStatic": true,
        "concurrency": WORKERS,
        "reporters": ["json"],
    });
    project.write("stryker.config.json", settings.to_string());
    let log = Log::of(project, "node_modules/.bin/stryker run");
    let report: serde_json::Value = serde_json::from_str(&project.read("reports/mutation/mutation.json")).unwrap();
    let all = report["files"].as_object().unwrap().values().flat_map(|file| file["mutants"].as_array().unwrap());
    let mutants = all.filter(|mutant| mutant["status"] == "Killed" || mutant["status"] == "Survived").count();
    log.between(mutants as f64, "Initial test run succeeded", "Your report can be found")
}

fn with_pit(runner: &Runner) -> Project {
    let project = (runner.fixture)();
    let plugins = concat!(include_str!("pit.xml"), "</plugins>");
    project.write("pom.xml", project.read("pom.xml").replace("</plugins>", plugins));
    project.with("MAVEN_OPTS", format!("-Dmaven.repo.local={}", tool("jvm/pit-repository").display()))
}

fn pit(project: &Project) -> Mutated {
    let goal = "org.pitest:pitest-maven:mutationCoverage";
    // Fetches what both sides need.
    Log::of(project, &format!("mvn --batch-mode -Dpit.dryRun test {goal} && rm -r target"));
    let log = Log::of(project, &format!("mvn --batch-mode --offline -Dthreads={WORKERS} test-compile {goal}"));
    let mutants = project.read("target/pit-reports/mutations.csv").lines().count();
    log.between(mutants as f64, "mutation test units", "Completed in")
}

/// What a command has printed, each line with the second at which it came.
struct Log {
    lines: Vec<(f64, String)>,
    seconds: f64,
}

impl Log {
    fn of(project: &Project, command: &str) -> Log {
        let started = Instant::now();
        let mut shell = project.command("/bin/sh");
        shell.args(["-c", &format!("exec 2>&1; {command}")]).env_remove("PYTHONDONTWRITEBYTECODE");
        let mut job = shell.env("NO_COLOR", "1").stdout(std::process::Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(job.stdout.take().unwrap()).lines();
        let lines: Vec<_> = lines.map(|line| (started.elapsed().as_secs_f64(), line.unwrap())).collect();
        assert!(job.wait().unwrap().success(), "`{command}` failed: {lines:#?}");
        Log { lines, seconds: started.elapsed().as_secs_f64() }
    }

    /// The last that has these words.
    fn line(&self, words: &str) -> (f64, &str) {
        let found = self.lines.iter().rfind(|(_, line)| line.contains(words));
        found
            .map(|(second, line)| (*second, line.as_str()))
            .unwrap_or_else(|| panic!("no `{words}`: {:#?}", self.lines))
    }

    fn between(&self, mutants: f64, first: &str, last: &str) -> Mutated {
        Mutated { mutants, per_second: mutants / (self.line(last).0 - self.line(first).0), seconds: self.seconds }
    }
}

fn number_after(line: &str, words: &str) -> f64 {
    let word = line.split_once(words).and_then(|(_, rest)| rest.split_whitespace().next());
    word.and_then(|word| word.parse().ok()).unwrap_or_else(|| panic!("no number after `{words}` in {line}"))
}
