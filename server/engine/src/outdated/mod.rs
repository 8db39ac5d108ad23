//! The other way out when a change was meant: the tests are made to expect what the code now gives.
//!
//! Invariant: only a name, a snapshot or a value that an assertion compares with is replaced, so no test is weakened and
//! no crash becomes expected. An update is given only after its tests have passed with it, and it is never a fix.

mod assertions;
mod doctest;
mod lines;
mod literal;
mod message;
mod snapshots;
mod strings;
mod values;

use std::collections::BTreeSet;
use std::sync::Arc;

use redgreen_core::words::{brief, count, one_line};
use redgreen_core::{Expectation, Patch, TestId, TestResult, common_ends};
use redgreen_runners::{Role, Run};
use redgreen_syntax::{Kind, Node, Source};

use self::message::OwnErrors;
use crate::completion;
use crate::error::EngineError;
use crate::project::tree::parse;
use crate::project::{Project, Trial};

const VALUE_WIDTH: usize = 40;

/// In the order in which a test meets them.
#[derive(Clone, Copy)]
enum Step {
    Names,
    Snapshots,
    Assertions,
}

/// The update of as many of these failing tests as pass with one. `change` has outdated them.
pub(crate) fn update(
    project: &Project,
    baseline: &Run,
    change: &Patch,
    tests: &[TestId],
    trial: Trial,
) -> Result<Option<Expectation>, EngineError> {
    let files: BTreeSet<TestId> = tests.iter().map(|id| TestId::new(&id.file().to_string())).collect();
    let files = Vec::from_iter(files);
    let is_outdated = |id: &TestId| tests.iter().any(|test| test.includes(id) || test.family() == id.family());
    let loaded = baseline.loaded.iter().filter(|file| project.is_own_code(file));
    let own = OwnErrors { sources: loaded.filter_map(|file| project.tree.source(file)).collect(), change };
    let mut patch = Patch::default();
    let mut latest: Option<Arc<Run>> = None;
    for step in [Step::Names, Step::Snapshots, Step::Assertions] {
        let run = latest.as_deref().unwrap_or(baseline);
        let red: Vec<&TestResult> = run.failures().filter(|test| is_outdated(&test.id)).collect();
        let state = project.on(project.job, project.tree.with(&patch));
        let trial: Trial = &|more, tests| trial(&patch.then(more), tests);
        let more = match step {
            Step::Names => {
                let completion = completion::of_change(&state, run, change, tests, trial)?;
                completion.map(|it| it.patch.only(|file, _| project.suite.role(file) == Role::Test)).unwrap_or_default()
            }
            Step::Snapshots => snapshots::update(&state, run, &red)?,
            Step::Assertions => assertions::update(&state, run, &red, &own, trial)?,
        };
        if more.is_empty() || project.mask.is_given_away_by(&more) {
            continue;
        }
        let next = trial(&more, &files)?;
        if !files.iter().any(|file| assertions::is_spoilt(&file.file(), run, &next, &is_outdated)) {
            patch = patch.then(&more);
            latest = Some(next);
        }
    }
    let Some(run) = latest else { return Ok(None) };
    // A case that is named for its values has another name now.
    let has_new_name = |id: &TestId| {
        let is_new = |test: &TestResult| test.id.file() == id.file() && !baseline.results.contains_key(&test.id);
        id.name().is_some() && !run.results.contains_key(id) && run.passes().any(is_new) && !run.failures().any(is_new)
    };
    let passes = |id: &&TestId| run.is_green(id) || has_new_name(id);
    Ok(described(tests.iter().filter(passes).cloned().collect(), patch))
}

/// `None` without a test.
pub(crate) fn described(tests: Vec<TestId>, patch: Patch) -> Option<Expectation> {
    let (file, change) = patch.files().next()?;
    let (text, edits) = (change.text_before(), change.edits());
    let (before, after) = (&text.as_str()[edits.first()?.range.clone()], edits[0].text.as_str());
    // The edits of neighbouring lines have become one.
    let is_several = before.lines().count() > 1 && before.lines().count() == after.lines().count();
    let [old, new] = match before.lines().zip(after.lines()).next() {
        Some((before, after)) if is_several => differing_words(before, after),
        _ => differing_words(before, after),
    };
    let start = edits[0].range.start + common_ends(before.as_bytes(), after.as_bytes()).0;
    let is_one_value = edits.len() == 1 && !is_several && !old.is_empty() && !new.is_empty();
    let whole = match [&change.before, &change.after].map(|bytes| collection_at(&parse(file, bytes.as_ref())?, start)) {
        [Some(old), Some(new)] => [old, new],
        _ => [old.clone(), new.clone()],
    };
    // Cut short, two collections could look the same.
    let fits = whole.iter().all(|text| text.chars().count() <= VALUE_WIDTH);
    let [from, to] = if fits { whole.clone() } else { [old, new].map(|text| brief(&text, VALUE_WIDTH)) };
    let title = match tests.len() {
        _ if tests.iter().any(|id| id.name().is_none()) => "Update the tests".to_owned(),
        1 if is_one_value => format!("Update 1 test, from {from} to {to}"),
        several => format!("Update {}", count(several, "test")),
    };
    let [old, new] = whole;
    let (file, line, diff) = (file.clone(), text.line_of(edits[0].range.start), patch.to_diff());
    Some(Expectation { title, test: tests.first()?.clone(), tests, file, line, old, new, diff, patch })
}

/// The whole value, where an offset is inside a list or a dictionary.
fn collection_at(source: &Source, offset: usize) -> Option<String> {
    let holds =
        |node: &Node| matches!(node.kind(), Kind::List | Kind::Dict) && node.start() < offset && offset < node.end();
    source.root().walk().find(holds).map(|node| one_line(node.text()))
}

/// Two texts without the words, marks and whole strings with which both start and end.
fn differing_words(old: &str, new: &str) -> [String; 2] {
    let word = lazy_regex::regex!(r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|-?[\w.]+|(?s:.)"#);
    let [old, new] = [old, new].map(|text| word.find_iter(text).map(|it| it.as_str()).collect::<Vec<_>>());
    let (head, tail) = common_ends(&old, &new);
    [old, new].map(|words| one_line(&words[head..words.len() - tail].concat()))
}
