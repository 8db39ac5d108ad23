//! A patch's reach and its risk.
//!
//! Invariant: this module runs nothing. It reads the patch, and the coverage of the run before it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use redgreen_core::words::count;
use redgreen_core::{FileChange, Impact, Patch, RelPath, Risk, Scope, ScopeKind, Status, TestResult};
use redgreen_runners::manifests::declares_dependencies;
use redgreen_runners::{Role, Run};

use crate::locate::words;
use crate::project::Project;
use crate::project::delta_debug::lines_of;
use crate::project::tree::parse;

/// In a path or a function's name, these mark code where a passing test says least about the harm of a mistake.
const SENSITIVE: [&str; 13] = [
    "auth",
    "authenticate",
    "authentication",
    "authorize",
    "authorization",
    "credential",
    "crypto",
    "encrypt",
    "migration",
    "password",
    "payment",
    "permission",
    "security",
];
/// From here on a patch is too large to review quickly.
const MANY_FILES: usize = 5;
const MANY_LINES: usize = 100;

/// What a patch changes outside the tests.
#[derive(Default)]
struct Extent<'a> {
    files: usize,
    lines: usize,
    functions: BTreeSet<(&'a RelPath, String)>,
    /// A test that runs one of these lines may notice the patch.
    ranges: Vec<(&'a RelPath, RangeInclusive<u32>)>,
    risks: Vec<(Risk, String)>,
}

impl<'a> Extent<'a> {
    fn add(&mut self, file: &'a RelPath, change: &FileChange) {
        let source = parse(file, change.before.as_ref());
        let text = change.text_before();
        let mut names = words(file.as_str());
        for edit in change.edits() {
            let removed = &text.as_str()[edit.range.clone()];
            self.lines += edit.text.lines().count().max(removed.lines().count());
            for line in lines_of(&text, &edit) {
                let Some(function) = source.as_ref().and_then(|source| source.function_at(line)) else {
                    // What lies outside any function takes effect for every test that uses the file.
                    self.ranges.push((file, 1..=u32::MAX));
                    continue;
                };
                names.extend(words(&function.name));
                self.ranges.push((file, function.lines));
                self.functions.insert((file, function.name));
            }
        }
        self.ranges.dedup();
        self.files += 1;
        if let Some(word) = SENSITIVE.iter().find(|word| names.contains(**word)) {
            self.risks.push((Risk::High, format!("it changes {word} code")));
        }
        if change.after.is_none() {
            self.risks.push((Risk::Medium, format!("it deletes {file}")));
        }
    }

    fn is_run_by(&self, test: &TestResult) -> bool {
        self.ranges.iter().any(|(file, lines)| test.coverage.touches(file, *lines.start(), *lines.end()))
    }
}

pub(super) fn of(project: &Project, baseline: &Run, patch: &Patch, scope: Scope) -> Impact {
    let mut extent = Extent::default();
    for (file, change) in patch.files() {
        if project.suite.role(file) != Role::Test {
            extent.add(file, change);
        }
    }
    let changes_manifest = patch.paths().any(declares_dependencies);
    let tests: Vec<&TestResult> =
        baseline.results.values().filter(|test| changes_manifest || extent.is_run_by(test)).collect();

    let Extent { files, lines, functions, mut risks, .. } = extent;
    if changes_manifest {
        risks.push((Risk::High, "it changes dependencies or the build".to_owned()));
    }
    if files >= MANY_FILES {
        risks.push((Risk::High, format!("it changes {files} files")));
    }
    if lines >= MANY_LINES && !changes_manifest {
        risks.push((Risk::High, format!("it changes {lines} lines")));
    }
    if functions.len() > 1 {
        risks.push((Risk::Medium, format!("it changes {}", count(functions.len(), "function"))));
    }
    if !functions.is_empty() && !tests.iter().any(|test| test.status == Status::Passed) {
        risks.push((Risk::Medium, "no test that passed before runs the changed code".to_owned()));
    }
    if scope.kind != ScopeKind::Full {
        risks.push((Risk::Medium, "not every test ran".to_owned()));
    }
    risks.dedup();
    let risk = risks.iter().map(|(risk, _)| *risk).max().unwrap_or_default();
    Impact {
        files: patch.paths().cloned().collect(),
        functions: functions.into_iter().map(|(_, name)| name).collect(),
        tests: tests.iter().map(|test| test.id.clone()).collect(),
        risk,
        reasons: risks.into_iter().filter(|(level, _)| *level == risk).map(|(_, why)| why).collect(),
    }
}
