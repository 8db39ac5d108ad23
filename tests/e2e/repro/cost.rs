//! Reading a report costs no more than its length. Time is that of the processor, which other load does not change.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::sandbox::eventually;
use crate::support::{Project, binary};

const CLAIM: &str = "`total(100, 10)` returns 90, should be 110\n\n";

/// What stands before the filling, and the filling, in which § counts up.
const SHAPES: [(&str, &str, &str); 20] = [
    ("log", "```\n", "2026-03-01 10:00:01 INFO loaded row § in 3 ms\n"),
    ("log with calls", "```\n", "10:00:01 DEBUG [main] fetch(row=§) took 3 ms (cached\n"),
    ("log in blocks", "", "```\n@LOG@```\n\n"),
    ("loose log", "", "2026-03-01 10:00:01 INFO loaded row § in 3 ms\n"),
    ("indented log", "```\n", "job § started = yes\n  step (one) of §\n    step (two) of §\n      and (so) on\n"),
    ("log after code", "```python\nprint(total(100, 10))\n```\n\n```\n", "row § of the table\n"),
    ("prose", "", "The order § was shipped late. Nobody knows why.\n"),
    ("prose without an end", "", "and row § is 5 but should be `total(§, 1)` which is\n"),
    ("prose of calls", "```python\ncart = [1]\n```\n", "Then `other(cart, x.y§)` ran.\n"),
    ("code", "```python\n", "value_§ = total(§, 1)  # §\n"),
    ("imports in blocks", "", "```python\nimport a_§, b_§\n@IMPORTS@```\n"),
    ("transcript", "```\n", ">>> total(§, 1)\n§\n"),
    ("open transcript", "```\n>>> total([\n", "  §,\n"),
    ("traces", "```\n", "Traceback (most recent call last):\n  File \"a.py\", line §, in f\nKey§Error: §\n"),
    ("one trace", "```\nTraceback (most recent call last):\n", "  File \"a.py\", line §, in f\n    f(§)\n"),
    ("expected", "```\nExpected: it\n", "is row § is\n"),
    ("brackets", "", "((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((\n"),
    ("table", "| call | expected | actual |\n", "| `total(§, 1)` | `§` | `0` |\n"),
    ("one line", "", "row § is (late), `x` "),
    ("one line of code", "```python\n", "total(§, "),
];

fn report(head: &str, filling: &str, bytes: usize) -> String {
    let filling = filling
        .replace("@LOG@", &"10:00:01 INFO load(row=§) took 3 ms\n".repeat(100))
        .replace("@IMPORTS@", &(0..100).map(|number| format!("import m{number}_§\n")).collect::<String>());
    let mut report = format!("{CLAIM}{head}");
    for number in 0.. {
        let part = filling.replace('§', &number.to_string());
        if report.len() + part.len() > bytes {
            break;
        }
        report.push_str(&part);
    }
    report
}

fn project(language: &str, report: &str) -> Project {
    let source = match language {
        "python" => ("cart.py", "def total(price, tax):\n    return price - tax\n"),
        "javascript" => ("cart.js", "exports.total = (price, tax) => price - tax;\n"),
        _ => ("src/main/java/Cart.java", "class Cart {\n  static int total(int price, int tax) { return 0; }\n}\n"),
    };
    Project::new(&[source, ("../report.md", report)])
}

/// The result and the seconds that it took. The kernel ends a run that passes `limit`.
#[track_caller]
fn analyze(name: &str, project: &Project, limit: u32) -> (Value, f64) {
    let script = r#"ulimit -t "$1"; TIMEFORMAT=%3U; time "$0" repro --analyze-only --json --report ../report.md"#;
    let mut bash = project.command("bash");
    let output = bash.env("LC_ALL", "C").args(["-c", script]).arg(binary()).arg(limit.to_string()).output().unwrap();
    let json: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{name} took over {limit} s"));
    assert!(["analyzed", "needs_info"].contains(&json["outcome"].as_str().unwrap()), "{name}: {json:#}");
    (json, String::from_utf8_lossy(&output.stderr).lines().last().unwrap().parse().unwrap())
}

#[test]
fn a_pasted_log_is_read_quickly_and_changes_no_test() {
    for language in ["python", "javascript"] {
        let plain = analyze(language, &project(language, CLAIM), 10).0;
        assert_eq!(plain["outcome"], "analyzed");
        for (name, head, filling) in &SHAPES[..3] {
            let with_log = analyze(name, &project(language, &report(head, filling, 20_000)), 10).0;
            assert_eq!(with_log["patch"], plain["patch"], "{name} in {language}");
        }
    }
}

#[test]
fn loops_within_loops_do_not_multiply() {
    let loops: String = (0..12).map(|depth| format!("{}for n{depth} in (1, 2, 3, 4):\n", " ".repeat(depth))).collect();
    let report = format!("{CLAIM}```python\n{loops}{}print(total(n0, n1))\n```\n", " ".repeat(12));
    analyze("loops", &project("python", &report), 10);
}

#[test]
fn ctrl_c_ends_the_reading() {
    let (_, head, filling) = SHAPES[6];
    let project = project("python", &report(head, filling, 1 << 20));
    let mut command = project.redgreen();
    command.args(["repro", "--analyze-only", "--json", "--report", "../report.md"]);
    let job = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mirrors = project.outer.path().join("cache/redgreen/mirrors");
    let is_mirrored = || Some(std::fs::read_dir(&mirrors).ok()?.next()?.ok()?.path().join("index.json").exists());
    eventually("the reading starts", || is_mirrored().filter(|&is| is));
    kill_process(Pid::from_child(&job), Signal::INT).unwrap();
    let output = job.wait_with_output().unwrap();
    let json: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((json["outcome"].as_str(), output.status.code()), (Some("cancelled"), Some(130)));
}

mod full {
    use super::*;

    #[test]
    fn the_cost_grows_no_faster_than_the_report() {
        const GROWTH: usize = 8;
        for (index, (name, head, filling)) in SHAPES.into_iter().enumerate() {
            let languages = ["python", "javascript", "java"];
            for language in &languages[..if index < 3 { 3 } else { 1 }] {
                let seconds = |bytes| analyze(name, &project(language, &report(head, filling, bytes)), 120).1;
                let (small, large) = (seconds((1 << 20) / GROWTH), seconds(1 << 20));
                println!("{name} in {language}: {small} s, then {large} s");
                assert!(large < small * GROWTH as f64 * 1.5, "{name} in {language}: {small} s, then {large} s");
            }
        }
    }
}
