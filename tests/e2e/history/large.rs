//! Locating takes processor time in step with the size of the code, and ends when it is cancelled.

use std::sync::{Arc, Mutex};

use redgreen_core::{Event, Events, Outcome, Stage};
use redgreen_engine::Task;

use super::job;
use crate::support::{Project, node};

const SMALL: usize = 250;
const FACTOR: usize = 8;

/// `line` once for each number, which takes the place of its `#`.
fn repeated(line: &str, size: usize) -> String {
    (0..size).map(|number| line.replace('#', &number.to_string()) + "\n").collect()
}

/// A long table, many constants, many functions, a long function that also runs at load time, and many failures.
fn python(size: usize) -> Project {
    let code = [
        repeated("C# = #\ndef f#():\n    return C#", size),
        format!("TABLE = {{\n{}}}\n", repeated("    'k#': f#(),", size)),
        format!("def get(key):\n    n = 0\n{}    return TABLE[key]\n", repeated("    v# = n + C#\n    n = v#", size)),
        "FIRST = get('k0')\n".to_owned(),
    ];
    let tests = format!(
        "from big import *\n\ndef test_get():\n    want = [\n{}    ]\n    assert get('k5') == -len(want)\n{}",
        repeated("        C#,", size),
        repeated("def test_f#():\n    assert not FIRST + f1()", size / 50),
    );
    Project::new(&[("big.py", &code.concat()), ("test_big.py", &tests)])
}

fn javascript(size: usize) -> Project {
    let code = [
        repeated("const C# = #;\nfunction f#() {\n  return C#;\n}", size),
        format!("const TABLE = {{\n{}}};\n", repeated("  k#: f#(),", size)),
        format!("exports.get = (key) => {{\n  let n = 0;\n{}  return TABLE[key];\n}};\n", repeated("  n += C#;", size)),
    ];
    let test = "require('node:test')('get', () => require('node:assert').equal(require('./big').get('k5'), -1));\n";
    let manifest = r#"{"scripts": {"test": "node --test"}}"#;
    node::equip(Project::new(&[("package.json", manifest), ("big.js", &code.concat()), ("big.test.js", test)]), "node")
}

/// The processor time of this thread, on which a job locates, so that a busy machine does not change it.
fn thread_seconds() -> f64 {
    let stats = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap();
    stats.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9
}

fn seconds_of_locating(project: &Project) -> f64 {
    let mut job = job(project);
    let times = Arc::new(Mutex::new(Vec::new()));
    let (noted, cancel) = (times.clone(), job.cancel.clone());
    job.events = Events::to(move |event| match event {
        Event::Stage { stage: Stage::Locate } => noted.lock().unwrap().push(thread_seconds()),
        Event::Located { suspects, .. } if !suspects.is_empty() => {
            noted.lock().unwrap().push(thread_seconds());
            cancel.cancel();
        }
        _ => {}
    });
    let report = redgreen_engine::run(&job, Task::Explain).report;
    assert_eq!(report.outcome, Outcome::Cancelled, "{}", report.reason);
    let times = times.lock().unwrap();
    times[1] - times[0]
}

#[test]
fn locating_grows_in_step_with_the_code() {
    for project in [python, javascript] {
        let [small, large] = [SMALL, SMALL * FACTOR].map(|size| seconds_of_locating(&project(size)));
        assert!(large < small * FACTOR as f64 * 2.5, "{FACTOR} times the code took {large} s, against {small} s");
    }
}

#[test]
fn a_job_that_is_cancelled_while_locating_goes_no_further() {
    let project = python(SMALL);
    let mut job = job(&project);
    let cancel = job.cancel.clone();
    job.events = Events::to(move |event| {
        if matches!(event, Event::Stage { stage: Stage::Locate }) {
            cancel.cancel();
        }
    });
    let report = redgreen_engine::run(&job, Task::Fix).report;
    assert_eq!((report.outcome, report.suspects.len()), (Outcome::Cancelled, 0));
}
