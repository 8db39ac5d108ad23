//! Takes a patch apart into what is under test and what does the testing, so that neither can vouch for itself.

use std::ops::Range;

use redgreen_core::{Edit, FileChange, Patch, RelPath, SourceText, TestEdit, TestEditKind, apply_edits};
use redgreen_runners::{Role, Run};
use redgreen_syntax::Source;

use super::claim::TestEditRule;
use super::test_edits;
use crate::locate::tests_only_itself;
use crate::project::Project;
use crate::project::tree::parse;

#[derive(Default)]
pub(super) struct Split {
    /// The changes to the code under test alone.
    pub code: Patch,
    /// The changes to tests, fixtures and snapshots alone.
    pub tests: Patch,
    /// Both together. Changes to the runner's settings count as changes to tests, unless they are forbidden.
    pub whole: Patch,
    /// The existing tests, fixtures and snapshots that it changes or removes.
    pub edited: Vec<String>,
    /// The same in detail, and what it does to how tests are selected, run or judged.
    pub edits: Vec<TestEdit>,
}

/// The change to one file, taken apart.
struct Halves {
    code: Option<FileChange>,
    tests: Option<FileChange>,
}

impl Halves {
    fn all_code(change: &FileChange) -> Halves {
        Halves { code: Some(change.clone()), tests: None }
    }

    fn all_tests(change: &FileChange) -> Halves {
        Halves { code: None, tests: Some(change.clone()) }
    }

    fn by_edit(change: &FileChange, is_code: impl Fn(&Edit) -> bool) -> Halves {
        let (code, tests): (Vec<Edit>, Vec<Edit>) = change.edits().into_iter().partition(is_code);
        if tests.is_empty() {
            return Halves::all_code(change);
        }
        if code.is_empty() {
            return Halves::all_tests(change);
        }
        let text = change.text_before();
        let only = |edits: &[Edit]| {
            let after = text.encode(&apply_edits(text.as_str(), edits)?)?;
            Some(FileChange { after: Some(after.into()), ..change.clone() })
        };
        Halves { code: only(&code), tests: only(&tests) }
    }
}

pub(super) fn split(project: &Project, baseline: &Run, patch: &Patch, rule: TestEditRule) -> Split {
    let mut split = Split::default();
    for (file, change) in patch.files() {
        let role = project.suite.role(file);
        if role == Role::Settings || changes_test_settings(project, file, change) {
            split.edits.push(test_edits::of_text(TestEditKind::Settings, file, change));
            if rule != TestEditRule::Forbidden {
                split.whole.push(file.clone(), change.clone());
                split.tests.push(file.clone(), change.clone());
            }
            continue;
        }
        let before = parse(file, change.before.as_ref());
        let halves = match (role, &before) {
            (Role::Source, Some(source)) if holds_tests(baseline, file) => {
                Halves::by_edit(change, |edit| !is_doc_example(source, edit))
            }
            (Role::Source, _) => Halves::all_code(change),
            (_, Some(source)) if is_self_contained(project, baseline, file) => {
                let subjects = subject_ranges(source);
                Halves::by_edit(change, |edit| {
                    subjects.iter().any(|range| range.start <= edit.range.start && edit.range.end <= range.end)
                })
            }
            _ => Halves::all_tests(change),
        };
        split.whole.push(file.clone(), change.clone());
        if let Some(code) = halves.code {
            split.code.push(file.clone(), code);
        }
        if let Some(tests) = halves.tests {
            split.note_test_edits(file, role, &tests, before.as_ref());
            split.tests.push(file.clone(), tests);
        }
    }
    split
}

impl Split {
    /// The first thing that it does to how tests are selected, run or judged.
    pub fn setting(&self) -> Option<&TestEdit> {
        self.edits.iter().find(|edit| edit.kind == TestEditKind::Settings)
    }

    /// Notes the existing tests that a change edits, and the hooks that it adds.
    fn note_test_edits(&mut self, file: &RelPath, role: Role, change: &FileChange, before: Option<&Source>) {
        let after = parse(file, change.after.as_ref());
        let mut hooks = Vec::new();
        match (before, &after) {
            (Some(before), Some(after)) if role == Role::Test => {
                let edits = redgreen_repair::test_edits(before, after);
                self.edited.extend(edits.changed.iter().map(|name| format!("{name} in {file}")));
                self.edits.extend(test_edits::of_code(before, after, &edits.changed));
                hooks = edits.hooks;
            }
            (None, Some(new)) if change.before.is_none() => hooks = redgreen_repair::hooks_in(new),
            _ if change.before.is_none() => {}
            _ => {
                let is_doctest = role == Role::Source;
                self.edited.push(if is_doctest { format!("the examples in {file}") } else { file.to_string() });
                let kind = if change.after.is_some() { TestEditKind::Expectation } else { TestEditKind::Other };
                self.edits.push(test_edits::of_text(kind, file, change));
            }
        }
        for hook in hooks {
            self.edits.push(TestEdit { test: hook, ..test_edits::of_text(TestEditKind::Settings, file, change) });
        }
    }
}

/// A manifest that is new or gone compares with an empty one.
fn changes_test_settings(project: &Project, file: &RelPath, change: &FileChange) -> bool {
    let settings_in = |text: SourceText| {
        let mut settings = project.suite.test_settings(file, text.as_str());
        settings.retain(|setting| !setting.is_empty());
        settings
    };
    settings_in(change.text_before()) != settings_in(change.text_after())
}

fn holds_tests(run: &Run, file: &RelPath) -> bool {
    run.results.keys().any(|id| id.name().is_some() && id.file() == *file)
}

fn is_self_contained(project: &Project, run: &Run, file: &RelPath) -> bool {
    let mut failures = run.failures().filter(|result| result.id.file() == *file).peekable();
    failures.peek().is_some() && failures.all(|result| tests_only_itself(project, result))
}

/// The lines of the code under test that a test file defines, as bytes.
fn subject_ranges(source: &Source) -> Vec<Range<usize>> {
    let bytes = |lines: std::ops::RangeInclusive<u32>| {
        source.text().line_range(*lines.start()).start..source.text().line_range(*lines.end()).end
    };
    redgreen_repair::subjects(source).into_iter().map(|function| bytes(function.lines)).collect()
}

/// Whether an edit changes a doctest's example, or adds one.
fn is_doc_example(source: &Source, edit: &Edit) -> bool {
    let Range { start, end } = edit.range;
    let touches = |example: &Range<usize>| {
        if edit.range.is_empty() {
            example.start <= start && start <= example.end
        } else {
            start < example.end && example.start < end
        }
    };
    if !edit.text.contains(">>>") && !redgreen_repair::doc_examples(source).iter().any(touches) {
        return false;
    }
    source.root().walk().any(|node| node.is_docstring() && node.start() < start && start < node.end())
}
