//! The language server, through a scripted client and through real editors.

mod commands;
mod edits;
mod fixes;
mod full;
mod idle;
mod lifetime;
mod live;
mod log;
pub mod neovim;
mod questions;
mod reproduce;
mod review;
mod runs;
mod secrets;
mod sequences;
mod status;

use redgreen_harness::client;

use crate::support::{Project, binary};

const BROKEN: &str = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n";
const FIXED: &str = "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a * 2\n";
const TESTS: &str = "\
from calc import add, double


def test_add():
    assert add(2, 3) == 5
    assert add(7, 1) == 8


def test_double():
    assert double(4) == 8
";

fn calculator(code: &str) -> Project {
    Project::new(&[("calc.py", code), ("test_calc.py", TESTS), ("pytest.ini", "[pytest]\n")])
}

/// For a project that has a function `larger`, which no test calls.
const REPORT: &str = "`larger(4, 1)` returns `1` instead of `4`.\n";

/// With redgreen on PATH, where an editor looks for it, and at a priority that other tests cannot starve.
pub fn with_binary(project: Project) -> Project {
    let path = format!("{}:{}", binary().parent().unwrap().display(), project.env["PATH"]);
    project.with("PATH", path).configured("low_priority = false")
}
