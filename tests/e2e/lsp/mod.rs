//! The language server, through a scripted client and through Neovim.

mod client;
mod commands;
mod fixes;
mod lifetime;
mod neovim;
mod reproduce;
mod runs;

use crate::support::Project;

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
