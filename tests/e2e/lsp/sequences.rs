//! Random edits, saves and changes from outside. Once the editor is idle, its verdicts are those of a plain run.
//!
//! REDGREEN_TEST_SEEDS, such as `100..300`, picks the sequences.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;

use fastrand::Rng;
use serde_json::json;

use super::client::Client;
use super::idle::{CONF, HELPERS, NAME_TEST, TOOL, set_database, set_dependency, tangled};
use crate::support::Project;
use crate::support::terminal::succeed;

const DEFAULT_SEEDS: Range<u64> = 0..2;
/// A search is slow and decides no verdict, so only one sequence in so many has searches among its runs.
const SEARCH_EVERY: u64 = 10;
const STEPS: Range<usize> = 3..9;
/// The one file that may come and go.
const EXTRA: &str = "test_b.py";

/// Whether each test passes.
type Verdicts = BTreeMap<String, bool>;

/// The texts that each file may have.
fn variants() -> Vec<(&'static str, Vec<String>)> {
    let edited = |text: &str, edits: &[(&str, &str)]| -> Vec<String> {
        edits.iter().map(|(old, new)| text.replace(old, new)).chain([text.to_owned()]).collect()
    };
    let extra = "import app\n\n\ndef test_extra():\n    assert app.fee(1) == 2\n";
    vec![
        ("conf.py", edited(CONF, &[("2", "3"), ("2", "1 + 1"), ("shop", "store")])),
        ("tool.py", edited(TOOL, &[("a + b", "a * b"), ("a + b", "b + a"), ("print(", "print(-")])),
        ("helpers.py", edited(HELPERS, &[(".strip()", ""), (".strip()", ".rstrip()"), ("def read", "def gone")])),
        ("test_a.py", edited(NAME_TEST, &[("= 1", "= 2"), ("test_name", "test_renamed"), ("'shop'", "'store'")])),
        // The last edit spoils the cache for the tests that come after it.
        (EXTRA, edited(extra, &[("== 2", "== 3"), ("assert app.fee(1) == 2", "app.settings()['rate'] = 7")])),
        ("golden.md", edited("a\n", &[("a", "b")])),
        ("rates.json", edited("1\n", &[("1", "2")])),
        (".env", edited("MODE=a\n", &[("=a", "=b")])),
    ]
}

struct Sequence<'a> {
    project: &'a Project,
    client: Client,
    random: Rng,
    unsaved: BTreeSet<&'static str>,
}

impl Sequence<'_> {
    fn step(&mut self) {
        let (file, texts) = self.random.choice(variants()).unwrap();
        let text = self.random.choice(texts).unwrap();
        let action = self.random.choice([
            "type", "type", "save", "save", "save", "write", "write", "write", "write", "close", "delete", "database",
            "install", "run one",
        ]);
        let action = action.unwrap();
        println!("  {action} ({file}: {text:?})");
        match action {
            "type" => self.type_in(file, &text),
            "save" => {
                self.type_in(file, &text);
                self.client.save(file);
                self.unsaved.remove(file);
            }
            // No editor can tell whether a buffer is saved that another program has happened to write just as it is.
            "write" if self.unsaved.contains(file) && self.client.text(file) == text => {}
            "write" => self.project.write(file, &text),
            "close" => {
                if let Some(file) = self.unsaved.pop_first() {
                    self.client.close(file);
                }
            }
            "delete" => drop(fs::remove_file(self.project.root.join(EXTRA))),
            "database" => set_database(self.project, self.random.u8(1..=2)),
            "install" => set_dependency(self.project, self.random.u8(1..=2)),
            _ => self.client.command("runTests", json!(["test_cached.py"])),
        }
        self.client.catch_up();
    }

    fn type_in(&mut self, file: &'static str, text: &str) {
        if !self.client.buffers.contains_key(file) {
            self.client.open(file);
        }
        self.client.retype(file, text);
        if fs::read_to_string(self.project.root.join(file)).is_ok_and(|on_disk| on_disk == text) {
            self.unsaved.remove(file);
        } else {
            self.unsaved.insert(file);
        }
    }

    /// The next step comes at once, in the middle of a run, or when all is done.
    fn pause(&mut self) {
        match self.random.u8(..6) {
            0 => self.client.until("rest", |client| client.status["idle"] == true),
            1 => self
                .client
                .until("a run", |client| client.status["idle"] == true || client.status["activity"].is_string()),
            _ => {}
        }
    }

    /// Of a copy in which the unsaved buffers are saved.
    fn plain_run(&self) -> Verdicts {
        let copy = self.project.outer.path().join("copy");
        succeed(self.project.command("cp").arg("-R").args([&self.project.root, &copy]));
        for file in &self.unsaved {
            fs::write(copy.join(file), self.client.text(file)).unwrap();
        }
        let mut pytest = self.project.command(format!("{}/bin/python", self.project.env["VIRTUAL_ENV"]));
        pytest.args(["-B", "-m", "pytest", "-q", "-rpfE", "--tb=no", "--continue-on-collection-errors"]);
        let output = pytest.current_dir(copy).env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1").output().unwrap();
        let mut verdicts = Verdicts::new();
        for line in String::from_utf8(output.stdout).unwrap().lines() {
            let words: Vec<&str> = line.split(' ').collect();
            if let [verdict @ ("PASSED" | "FAILED" | "ERROR"), id, ..] = words[..] {
                verdicts.insert(id.to_owned(), verdict == "PASSED");
            }
        }
        assert!(verdicts.len() >= 9, "{verdicts:?}");
        verdicts
    }
}

/// A plain run lists no test of a file that does not load, and the editor shows those as errored.
fn shown(client: &Client) -> Verdicts {
    let fresh = client.tests.iter().filter(|test| test["status"] != "errored" && test["stale"] == false);
    fresh.map(|test| (test["id"].as_str().unwrap().to_owned(), test["status"] == "passed")).collect()
}

fn check(seed: u64) {
    println!("seed {seed}");
    let project = tangled();
    let searches = seed % SEARCH_EVERY == SEARCH_EVERY - 1;
    let mut client = Client::with_status(&project, json!({ "search": searches, "budget": 0.2 }));
    client.open("app.py");
    client.rests("passing");
    let mut sequence = Sequence { project: &project, client, random: Rng::with_seed(seed), unsaved: BTreeSet::new() };
    for _ in 0..sequence.random.usize(STEPS) {
        sequence.pause();
        sequence.step();
    }
    let plain = sequence.plain_run();
    let client = &mut sequence.client;
    client.catch_up();
    // The server may be idle because it has yet to hear of the last change on disk.
    client.until(&format!("seed {seed}: {plain:?}"), |client| client.status["idle"] == true && shown(client) == plain);
    assert_eq!(client.tests.len(), plain.len() + client.tests_with("errored").len(), "seed {seed}");
    let state = if plain.values().all(|&passes| passes) { "passing" } else { "failing" };
    assert_eq!(client.status["state"], state, "seed {seed}");
}

mod slow {
    use super::*;

    #[test]
    fn once_idle_the_verdicts_equal_those_of_a_plain_run() {
        let seeds = std::env::var("REDGREEN_TEST_SEEDS").map_or(DEFAULT_SEEDS, |text| {
            let ends = text.split_once("..").and_then(|(first, end)| first.parse().ok().zip(end.parse().ok()));
            let (first, end) = ends.expect("REDGREEN_TEST_SEEDS must be a range, such as 100..300");
            first..end
        });
        seeds.for_each(check);
    }
}
