//! What sets node:test, Jest, Vitest and Mocha apart. All else is shared.

use std::path::Path;

use super::script::Step;
use super::{jest, mocha, node_test, vitest};
use crate::runner::Mode;

pub(super) struct Framework {
    pub name: &'static str,
    /// The command that starts it when no script does.
    pub default_command: &'static [&'static str],
    /// If the step starts this runner: the step without what redgreen decides for itself. Its program is then the
    /// package that must be installed, or `node`.
    pub recognise: fn(&Step) -> Option<Step>,
    /// What follows Node's own flags, given the folder of the probes and the step's arguments.
    pub arguments: fn(&Path, &[String], Mode) -> Vec<String>,
    /// The words that select one file, or the test with these titles in it.
    pub select: fn(&str, &[&str]) -> Vec<String>,
}

pub(super) const FRAMEWORKS: [&Framework; 4] = [&mocha::MOCHA, &vitest::VITEST, &jest::JEST, &node_test::NODE_TEST];

/// Runners that redgreen knows only by name: the command, and the name that people use.
pub(super) const OTHERS: [(&str, &str); 14] = [
    ("ts-mocha", "ts-mocha"),
    ("ava", "AVA"),
    ("tap", "tap"),
    ("tape", "tape"),
    ("jasmine", "Jasmine"),
    ("karma", "Karma"),
    ("uvu", "uvu"),
    ("qunit", "QUnit"),
    ("lab", "lab"),
    ("ng", "the Angular CLI"),
    ("playwright", "Playwright"),
    ("cypress", "Cypress"),
    ("bun", "Bun"),
    ("deno", "Deno"),
];

/// A JavaScript regular expression for exactly this text.
pub(super) fn exactly(text: &str) -> String {
    let mut pattern = String::from("^");
    for letter in text.chars() {
        if "\\^$.*+?()[]{}|/".contains(letter) {
            pattern.push('\\');
        }
        pattern.push(letter);
    }
    pattern + "$"
}

/// The flags with which a worker can link the project's ES modules itself.
pub(super) fn linking_flags(mode: Mode) -> Vec<String> {
    match mode {
        Mode::Worker => ["--experimental-vm-modules", "--experimental-import-meta-resolve"].map(str::to_owned).into(),
        Mode::Cold => Vec::new(),
    }
}

pub(super) fn probe(probes: &Path, file: &str) -> String {
    probes.join("node").join(file).to_string_lossy().into_owned()
}
