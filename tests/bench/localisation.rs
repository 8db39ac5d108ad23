//! How often `explain` and FauxPy rank the faulty function first, on the pytest cases of a corpus.
//!
//! Invariant: each tool works on a copy of a case's tree, and neither is told more of the fault than its package.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use redgreen_core::RelPath;
use redgreen_harness::{Project, repository, tool};
use redgreen_syntax::Source;
use serde_json::Value;

use crate::ranking::{Place, Ranking};
use crate::{Picked, measure, median};

/// FauxPy's families that need one run of the suite, and the techniques of each.
const FAMILIES: [(&str, &[&str]); 2] = [("sbfl", &["Ochiai", "Tarantula", "Dstar"]), ("st", &["ST"])];

/// How one technique did on one case.
struct Score {
    technique: String,
    first: f64,
    top_five: f64,
    /// No other function has a higher score than a faulty one.
    leads: bool,
    seconds: f64,
}

pub fn print(picked: &Picked) {
    let file = picked.option("cases").map_or(repository().join("fixtures/corpus/cases.json"), absolute);
    let lab = absolute(picked.option("lab").unwrap_or("target/lab"));
    let limit: f64 = picked.option("suite-seconds").map_or(f64::INFINITY, |text| text.parse().unwrap());
    let mut cases: Vec<Value> = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    cases.retain(|case| case["runner"] == "pytest" && case["suite_seconds"].as_f64().unwrap_or(0.0) <= limit);
    assert!(!cases.is_empty(), "{} has no such pytest case", file.display());
    let scored: Vec<Vec<Score>> = cases.iter().filter_map(|case| score(case, &prepare(case, &file, &lab))).collect();
    let scores = || scored.iter().flatten();

    println!("\nFauxPy broke on {} of {} cases, which are left out.", cases.len() - scored.len(), cases.len());
    println!("\n| Of {} cases | First | First, or tied for it | In the top five | Median time |", scored.len());
    println!("|---|---|---|---|---|");
    for Score { technique, .. } in scored.first().into_iter().flatten() {
        let own = || scores().filter(|score| score.technique == *technique);
        println!(
            "| {technique} | {:.1} | {} | {:.1} | {:.1} s |",
            own().map(|score| score.first).sum::<f64>(),
            own().filter(|score| score.leads).count(),
            own().map(|score| score.top_five).sum::<f64>(),
            median(own().map(|score| score.seconds).collect()),
        );
    }
}

/// `cargo bench` starts in the package's folder, and `scripts/bench` in the repository's.
fn absolute(path: &str) -> PathBuf {
    repository().join(path)
}

/// A copy of the tree that the lab has prepared, or else a new one.
fn prepare(case: &Value, cases: &Path, lab: &Path) -> Project {
    let (mut project, id) = (Project::new(&[]), text(&case["id"]));
    project.env.remove("VIRTUAL_ENV");
    let tree = lab.join("trees").join(id).join("affected");
    if !tree.with_extension("ready").exists() {
        let mut make = Command::new(repository().join("fixtures/corpus/make-case"));
        succeed(make.arg("--cases").arg(cases).arg(id).arg(&project.root));
        return project;
    }
    succeed(Command::new("cp").arg("-Rp").args([&tree.join("."), &project.root]));
    // The lab may have been trying a patch.
    project.git(&["reset", "--quiet", "--hard"]);
    // An editable install names its tree.
    let [old, new] = [&tree.canonicalize().unwrap(), &project.root].map(|path| path.display().to_string());
    for file in redgreen_sandbox::entries(&packages(&project.root.join(".venv"))) {
        if let Some(text) = fs::read_to_string(&file).ok().filter(|text| text.contains(&old)) {
            fs::write(file, text.replace(&old, &new)).unwrap();
        }
    }
    project
}

fn score(case: &Value, project: &Project) -> Option<Vec<Score>> {
    let faults = case["fault"].as_array().unwrap().iter().map(place);
    let faults: Vec<Place> = faults.collect();
    let scored = |technique: String, ranking: Ranking, seconds| {
        let [first, top_five] = [1, 5].map(|places| ranking.chance(&faults, places));
        eprintln!("{}, {technique}: {first:.2} first, {top_five:.2} in five, {seconds:.1} s", text(&case["id"]));
        Score { technique, first, top_five, leads: first > 0.0, seconds }
    };
    let explained = measure(project, &["explain"], &["explained", "unexplained"]);
    let suspects = explained.json["suspects"].as_array().unwrap().iter();
    let ranking = suspects.map(|suspect| (place(suspect), suspect["score"].as_f64().unwrap())).collect();
    let mut scores = vec![scored("`redgreen explain`".to_owned(), ranking, explained.seconds)];

    // Behind the project's own packages, so that those keep their versions.
    let fauxpy_packages = packages(&tool("python-fauxpy")).display().to_string();
    fs::write(packages(&project.root.join(".venv")).join("zz-fauxpy.pth"), fauxpy_packages).unwrap();
    for (family, techniques) in FAMILIES {
        let (report, seconds) = fauxpy(case, project, family)?;
        for technique in techniques {
            let ranking = read_scores(project, &report.join(format!("Scores_{technique}.csv")));
            scores.push(scored(format!("FauxPy, {technique}"), ranking, seconds));
        }
    }
    Some(scores)
}

/// The folder of its report, and the seconds that it took.
fn fauxpy(case: &Value, project: &Project, family: &str) -> Option<(PathBuf, f64)> {
    let words: Vec<&str> = case["test_command"].as_array().unwrap().iter().map(text).collect();
    let package = text(&case["fault"][0]["file"]).split('/').next().unwrap();
    let own_tests = ["tests", "test"].map(|name| format!("{package}/{name}"));
    let own_tests: Vec<String> = own_tests.into_iter().filter(|dir| project.root.join(dir).is_dir()).collect();
    let mut command = project.command(project.root.join(words[0]));
    command.args(&words[1..]).args(["--src", package, "--family", family, "--granularity", "function"]);
    command.arg("--exclude").arg(format!("[{}]", own_tests.join(",")));
    // FauxPy measures coverage itself, which the project's own settings for it would disturb.
    let has_cov = case["deps"].as_array().unwrap().iter().any(|name| text(name).starts_with("pytest-cov"));
    command.args(has_cov.then_some("--no-cov")).env("COVERAGE_RCFILE", "/dev/null");
    let started = Instant::now();
    let output = command.env_remove("PYTHONDONTWRITEBYTECODE").output().unwrap();
    let (seconds, said) = (started.elapsed().as_secs_f64(), [output.stdout, output.stderr].concat());
    let said = String::from_utf8_lossy(&said);
    // A crash is not counted as a miss, as it may be this benchmark's doing.
    if !said.contains("FauxPy Ended") {
        eprintln!("FauxPy broke on {}: {}", case["id"], said.lines().rfind(|it| it.contains("Error")).unwrap_or(&said));
        return None;
    }
    let is_report = |dir: &PathBuf| dir.to_string_lossy().contains(&format!("FauxPyReport_project_{family}_"));
    Some((redgreen_sandbox::entries(project.outer.path()).into_iter().find(is_report).unwrap(), seconds))
}

/// Its rows are `FILE::NAME::FIRST_LINE::LAST_LINE,SCORE`, best first. The name lacks its class.
fn read_scores(project: &Project, table: &Path) -> Ranking {
    let mut sources = std::collections::BTreeMap::new();
    let row = |line: &str| {
        let (entity, score) = line.rsplit_once(',').unwrap();
        let parts: Vec<&str> = entity.split("::").collect();
        let file = RelPath::below(&project.root, &project.root.join(parts[0])).unwrap();
        let parse = || Source::parse(file.clone(), project.read(file.as_str()).as_str().into()).unwrap();
        let function = sources.entry(file.clone()).or_insert_with(parse).function_at(parts[2].parse().unwrap());
        (Place { file: file.to_string(), function: function.map(|it| it.name) }, score.parse().unwrap())
    };
    fs::read_to_string(table).unwrap().lines().skip(1).map(row).collect()
}

fn place(value: &Value) -> Place {
    Place { file: text(&value["file"]).to_owned(), function: value["function"].as_str().map(str::to_owned) }
}

fn packages(environment: &Path) -> PathBuf {
    redgreen_sandbox::entries(&environment.join("lib"))[0].join("site-packages")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}
