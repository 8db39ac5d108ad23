//! A patch's blast radius and its risk.
//!
//! Invariant: this module runs nothing. It reads the patch, and the coverage of the run before it.

use std::collections::BTreeSet;

use redgreen_core::words::count;
use redgreen_core::{Impact, Patch, Risk, Scope, ScopeKind, Status, TestResult};
use redgreen_runners::{Role, Run};

use crate::locate::words;
use crate::project::delta_debug::lines_of;
use crate::project::tree::parse;
use crate::project::{Project, declares_dependencies};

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
/// From here on a patch is too large to check at a glance.
const MANY_FILES: usize = 5;
const MANY_LINES: usize = 100;

pub(crate) fn of(project: &Project, baseline: &Run, patch: &Patch, scope: Scope) -> Impact {
    let (mut functions, mut reached, mut reasons) = (BTreeSet::new(), Vec::new(), Vec::new());
    let (mut files, mut lines) = (0, 0);
    for (file, change) in patch.files().filter(|(file, _)| project.suite.role(file) != Role::Test) {
        let (source, text) = (parse(file, change.before.as_ref()), change.text_before());
        let mut names = words(file.as_str());
        for edit in change.edits() {
            lines += edit.text.lines().count().max(text.as_str()[edit.range.clone()].lines().count());
            for line in lines_of(&text, &edit) {
                let function = source.as_ref().and_then(|source| source.function_at(line));
                // What lies outside any function takes effect for every test that uses the file.
                reached.push((file, function.as_ref().map_or(1..=u32::MAX, |function| function.lines.clone())));
                names.extend(function.iter().flat_map(|function| words(&function.name)));
                functions.extend(function.map(|function| (file, function.name)));
            }
        }
        files += 1;
        let sensitive = SENSITIVE.iter().find(|word| names.contains(**word));
        reasons.extend(sensitive.map(|word| (Risk::High, format!("it changes {word} code"))));
        reasons.extend(change.after.is_none().then(|| (Risk::Medium, format!("it deletes {file}"))));
    }
    reached.dedup();
    let is_manifest = patch.paths().any(declares_dependencies);
    let passes_through = |test: &&TestResult| {
        is_manifest || reached.iter().any(|(file, lines)| test.coverage.touches(file, *lines.start(), *lines.end()))
    };
    let tests: Vec<&TestResult> = baseline.results.values().filter(passes_through).collect();
    let is_unguarded = !functions.is_empty() && !tests.iter().any(|test| test.status == Status::Passed);
    let rules = [
        (is_manifest, Risk::High, "it changes dependencies or the build".to_owned()),
        (files >= MANY_FILES, Risk::High, format!("it changes {files} files")),
        (lines >= MANY_LINES && !is_manifest, Risk::High, format!("it changes {lines} lines")),
        (functions.len() > 1, Risk::Medium, format!("it changes {}", count(functions.len(), "function"))),
        (is_unguarded, Risk::Medium, "no test that passed before runs the changed code".to_owned()),
        (scope.kind != ScopeKind::Full, Risk::Medium, "not every test ran".to_owned()),
    ];
    reasons.extend(rules.into_iter().filter(|(holds, ..)| *holds).map(|(_, risk, why)| (risk, why)));
    reasons.dedup();
    let risk = reasons.iter().map(|(risk, _)| *risk).max().unwrap_or_default();
    Impact {
        files: patch.paths().cloned().collect(),
        functions: functions.into_iter().map(|(_, name)| name).collect(),
        tests: tests.iter().map(|test| test.id.clone()).collect(),
        risk,
        reasons: reasons.into_iter().filter(|(level, _)| *level == risk).map(|(_, why)| why).collect(),
    }
}
