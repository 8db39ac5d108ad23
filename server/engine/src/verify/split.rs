//! Takes a patch apart into what is under test and what does the testing, so that neither can vouch for itself.

use std::ops::Range;

use redgreen_core::{Edit, FileChange, Patch, RelPath, SourceText, apply_edits};
use redgreen_runners::{Role, Run};
use redgreen_syntax::Source;

use crate::locate::tests_only_itself;
use crate::project::Project;
use crate::project::tree::parse;

#[derive(Default)]
pub(super) struct Split {
    /// The changes to the code under test alone.
    pub code: Patch,
    /// The changes to tests, fixtures and snapshots alone.
    pub tests: Patch,
    /// Both together: the patch without what it does to the runner's settings.
    pub whole: Patch,
    /// The existing tests, fixtures and snapshots that it changes or removes.
    pub edited: Vec<String>,
    /// What it does to how tests are selected, run or judged.
    pub forbidden: Vec<String>,
}

pub(super) fn split(project: &Project, baseline: &Run, patch: &Patch) -> Split {
    let mut split = Split::default();
    for (file, change) in patch.files() {
        let settings = |text: SourceText| project.suite.test_settings(file, text.as_str());
        // A manifest that is new or gone compares with an empty one.
        let keeps_settings = nonempty(settings(change.text_before())) == nonempty(settings(change.text_after()));
        let role = project.suite.role(file);
        if role == Role::Settings || !keeps_settings {
            split.forbidden.push(format!("it changes the test settings in {file}"));
            continue;
        }
        let (before, after) = (parse(file, change.before.as_ref()), parse(file, change.after.as_ref()));
        let (code, tests) = match (role, &before) {
            (Role::Source, Some(source)) if holds_tests(baseline, file) => {
                divide(change, |edit| !is_doc_example(source, edit))
            }
            (Role::Source, _) => (Some(change.clone()), None),
            (_, Some(source)) if is_self_contained(project, baseline, file) => {
                let subjects = subject_ranges(source);
                divide(change, |edit| {
                    subjects.iter().any(|range| range.start <= edit.range.start && edit.range.end <= range.end)
                })
            }
            _ => (None, Some(change.clone())),
        };
        if let Some(tests) = &tests {
            let after = if code.is_some() { parse(file, tests.after.as_ref()) } else { after };
            split.judge(file, role, tests, before.as_ref(), after.as_ref());
        }
        split.whole.push(file.clone(), change.clone());
        code.into_iter().for_each(|change| split.code.push(file.clone(), change));
        tests.into_iter().for_each(|change| split.tests.push(file.clone(), change));
    }
    split
}

impl Split {
    fn judge(
        &mut self,
        file: &RelPath,
        role: Role,
        change: &FileChange,
        before: Option<&Source>,
        after: Option<&Source>,
    ) {
        let (edited, hooks) = match (before, after) {
            (Some(before), Some(after)) if role == Role::Test => {
                let edits = redgreen_repair::test_edits(before, after);
                (edits.changed.iter().map(|name| format!("{name} in {file}")).collect(), edits.hooks)
            }
            (None, Some(new)) if change.before.is_none() => (Vec::new(), redgreen_repair::hooks_in(new)),
            _ if change.before.is_none() => (Vec::new(), Vec::new()),
            _ if role == Role::Source => (vec![format!("the examples in {file}")], Vec::new()),
            _ => (vec![file.to_string()], Vec::new()),
        };
        self.edited.extend(edited);
        self.forbidden.extend(hooks.iter().map(|hook| format!("it adds {hook} to {file}")));
    }
}

fn nonempty(mut settings: Vec<String>) -> Vec<String> {
    settings.retain(|text| !text.is_empty());
    settings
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
    let overlaps = |example: &Range<usize>| edit.range.start < example.end && example.start < edit.range.end;
    let within = |example: &Range<usize>| {
        edit.range.is_empty() && example.start <= edit.range.start && edit.range.start <= example.end
    };
    let in_docstring = || {
        source
            .root()
            .walk()
            .any(|node| node.is_docstring() && node.start() < edit.range.start && edit.range.start < node.end())
    };
    (edit.text.contains(">>>")
        || redgreen_repair::doc_examples(source).iter().any(|example| overlaps(example) || within(example)))
        && in_docstring()
}

/// Splits a change to one file into the hunks that are code and the rest.
fn divide(change: &FileChange, is_code: impl Fn(&Edit) -> bool) -> (Option<FileChange>, Option<FileChange>) {
    let (code, tests): (Vec<Edit>, Vec<Edit>) = change.edits().into_iter().partition(is_code);
    if tests.is_empty() || code.is_empty() {
        return (tests.is_empty().then(|| change.clone()), (!tests.is_empty()).then(|| change.clone()));
    }
    let text = change.text_before();
    let only = |edits: &[Edit]| {
        Some(FileChange { after: Some(text.encode(&apply_edits(text.as_str(), edits)?)?.into()), ..change.clone() })
    };
    (only(&code), only(&tests))
}
