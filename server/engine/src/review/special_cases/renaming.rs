//! Finds a change that depends on a name which its test has only made up, such as that of a key in its data.
//!
//! The name is changed all through the test. If the bug is still there and the change no longer mends it, the change
//! knows the name. That is no fault where the name is the point, as that of a unit is. A made-up name only ties two
//! places of the test together, so the old code must also end otherwise when some of them are renamed and not all.

use std::collections::BTreeSet;
use std::ops::Range;

use lazy_regex::regex;
use redgreen_core::{Check, CheckName, Edit, Location, Status, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};
use redgreen_syntax::{Kind, Source};

use crate::error::EngineError;
use crate::project::tree::Tree;
use crate::review::Subject;
use crate::review::changed::ChangedFile;

const MAX_NAMES: usize = 2;

/// How a test has ended: its status, its kind of error, and the lines of its own file that the error came through.
type End = (Status, String, Vec<u32>);

pub(super) fn find(subject: &Subject, files: &[ChangedFile]) -> Result<Option<Check>, EngineError> {
    let Some(baseline) = subject.baseline else { return Ok(None) };
    let is_untouched = |test: &&TestResult| subject.patch.get(&test.id.file()).is_none() && test.id.name().is_some();
    let Some(target) = subject.targets.iter().filter_map(|id| baseline.failure(id)).find(is_untouched) else {
        return Ok(None);
    };
    let Some(source) = subject.tree.source(&target.id.file()) else { return Ok(None) };
    let mut names = new_words(files);
    names.retain(|(word, _)| places_of(word, &source).len() > 1 && !is_in_old_code(subject, word));
    for (name, place) in names.into_iter().take(MAX_NAMES) {
        if is_made_up_and_needed(subject, target, &source, &name)? {
            let test = target.id.short();
            return Ok(Some(CheckName::NotSpecialCased.abstain(format!(
                "it knows `{name}` ({place}), a name that {test} makes up: with another name in its place, the test \
                 fails as before"
            ))));
        }
    }
    Ok(None)
}

/// The words in the added strings, patterns and names of members. Those of an error's message are left out.
fn new_words(files: &[ChangedFile]) -> Vec<(String, Location)> {
    let mut seen = BTreeSet::new();
    let mut words = Vec::new();
    for statement in files.iter().flat_map(ChangedFile::hunks).flat_map(|hunk| hunk.added) {
        let holders = statement.own().filter(|it| matches!(it.kind(), Kind::Characters | Kind::Regex | Kind::Property));
        for node in holders.filter(|node| !statement.is(Kind::Raise) && !node.parent().is_some_and(is_called)) {
            for word in regex!(r"[A-Za-z]{3,}").find_iter(node.text()).filter(|word| seen.insert(word.as_str())) {
                words.push((
                    word.as_str().to_owned(),
                    Location { file: node.source().path().clone(), line: node.line() },
                ));
            }
        }
    }
    words
}

fn is_called(member: redgreen_syntax::Node) -> bool {
    member.role() == redgreen_syntax::Role::Callee
}

/// Only code counts, as a comment may use any word.
fn is_in_old_code(subject: &Subject, word: &str) -> bool {
    let files = subject.run.loaded.iter().filter(|file| subject.project.is_own_code(file));
    files.filter_map(|file| subject.base.source(file)).any(|source| !places_of(word, &source).is_empty())
}

/// Where the word stands by itself in the code, or between signs, digits and underscores.
fn places_of(word: &str, source: &Source) -> Vec<Range<usize>> {
    let text = source.text().as_str();
    let mut places = Vec::new();
    if !text.contains(word) {
        return places;
    }
    let code = source.root().walk_except(|node| node.is(Kind::Comment) || node.is_docstring());
    for leaf in code.filter(|node| node.is_leaf()) {
        let found = regex!(r"[A-Za-z]+").find_iter(leaf.text()).filter(|found| found.as_str() == word);
        places.extend(found.map(|found| leaf.start() + found.start()..leaf.start() + found.end()));
    }
    places
}

fn is_made_up_and_needed(
    subject: &Subject,
    target: &TestResult,
    source: &Source,
    name: &str,
) -> Result<bool, EngineError> {
    let project = subject.project;
    let other = format!("{}{}{}", &name[..1], if name[1..].starts_with('q') { 'z' } else { 'q' }, &name[2..]);
    let places = places_of(name, source);
    let request = |tree: &Tree, first: usize, step: usize| -> RunRequest {
        let edits: Vec<Edit> =
            places.iter().skip(first).step_by(step).map(|it| Edit::new(it.clone(), &other)).collect();
        let renamed = tree.edit(source.path(), &edits).unwrap_or_default();
        project.request(&tree.with(&renamed), &[TestId::new(source.path().as_str())])
    };
    // The name may be a part of the test's own.
    let ids =
        [target.id.clone(), TestId::new(&format!("{}::{}", source.path(), target.id.short().replace(name, &other)))];
    let end_in = |run: &Run| ids.iter().find_map(|id| run.results.get(id)).map(end_of);

    let with_patch = project.run(&request(subject.tree, 0, 1))?;
    if end_in(&with_patch) != Some(end_of(target)) {
        return Ok(false);
    }
    let old =
        project.run_all(&[request(subject.base, 0, 1), request(subject.base, 0, 2), request(subject.base, 1, 2)])?;
    let ends_otherwise = |run: &Run| end_in(run).is_some_and(|end| end != end_of(target));
    Ok(end_in(&old[0]) == Some(end_of(target)) && old[1..].iter().any(ends_otherwise))
}

fn end_of(test: &TestResult) -> End {
    let lines = test.error.as_ref().map(|error| error.lines_in(&test.id.file())).unwrap_or_default();
    (test.status, test.kind().to_owned(), lines)
}
