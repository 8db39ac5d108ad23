//! Judges an offered patch against the upstream fix, whatever redgreen's own proof has said of it.
//!
//! Invariant: a patch counts as correct only on evidence. Where there is too little, it is left for review.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::words::{brief, count};
use redgreen_core::{Failure, Patch, RelPath, TestId};
use redgreen_repair::is_test;
use redgreen_repair::variations::test_named;
use redgreen_syntax::{Kind, Node, Source};

use crate::driver::Driver;
use crate::inputs::{Input, vary};
use crate::record::{Blocker, Replay, Score, Verdict, name};
use crate::target::Target;
use crate::trees::{Revision, Trees};

/// Many inputs change nothing or are refused at once, so only different results count. Fewer than this say too little.
const MIN_RESULTS: usize = 5;
const MAX_TEST_FILES: usize = 3;

/// `claimed` are the tests that `diff` is said to turn green.
pub fn score(
    driver: &Driver,
    target: &Target,
    trees: &Trees,
    replay: &Replay,
    claimed: &[TestId],
    diff: &str,
) -> Result<Score, Blocker> {
    let patch = trees.affected.parse(diff)?;
    let patched = trees.affected.with(&patch);
    let failures = driver.test(&patched, [])?.failures.into_iter().map(|failure| failure.id);
    let broken = failures.filter(|id| claimed.contains(id) || !replay.failing.contains(id)).collect();
    let findings: Vec<TestId> = replay.findings.iter().map(|finding| finding.test.clone()).collect();
    let (verdict, detail) = Judge::new(driver, trees).judge(&patch, &findings, target.report.as_deref())?;
    Ok(Score { verdict, detail, broken })
}

/// Compares patches for the affected revision with the fixed one.
pub struct Judge<'a> {
    driver: &'a Driver,
    trees: &'a Trees,
    /// The files whose code the upstream fix changes.
    fixed_files: Vec<RelPath>,
}

impl<'a> Judge<'a> {
    pub fn new(driver: &'a Driver, trees: &'a Trees) -> Judge<'a> {
        let files: BTreeSet<RelPath> = trees.affected.sources().into_iter().chain(trees.fixed.sources()).collect();
        let fixed_files =
            files.into_iter().filter(|file| !has_same_code(&trees.affected, &trees.fixed, file)).collect();
        Judge { driver, trees, fixed_files }
    }

    /// Whether the patch gives the fixed revision's sources. This runs nothing.
    pub fn is_same(&self, patch: &Patch) -> bool {
        let patch = self.without_new_tests(patch);
        let patched = self.trees.affected.with(&patch);
        let mut files = self.fixed_files.iter().chain(patch.paths());
        files.all(|file| has_same_code(&patched, &self.trees.fixed, file))
    }

    /// With the reason. Unless it is the same, it is run on the bug `report`, and on inputs near those of `tests`.
    pub fn judge(&self, patch: &Patch, tests: &[TestId], report: Option<&str>) -> Result<(Verdict, String), Blocker> {
        if self.is_same(patch) {
            return Ok((Verdict::Same, "it is the upstream fix".to_owned()));
        }
        let patched = self.trees.affected.with(&self.without_new_tests(patch));
        compare_behaviour(self.driver, &patched, &self.trees.fixed, tests, report)
    }

    /// An answer becomes a test in the patch, which the upstream fix cannot have.
    pub fn without_new_tests(&self, patch: &Patch) -> Patch {
        let patched = self.trees.affected.with(patch);
        patch.only(|file, _| count_tests(&patched, file) <= count_tests(&self.trees.affected, file))
    }
}

fn count_tests(revision: &Revision, file: &RelPath) -> usize {
    revision.source(file).map_or(0, |source| source.root().walk().filter(|node| is_test(*node)).count())
}

fn has_same_code(one: &Revision, other: &Revision, file: &RelPath) -> bool {
    one.read(file) == other.read(file) || code(one, file) == code(other, file)
}

/// The tokens of a file, each with its depth, which in Python is all that shows a block.
fn code(revision: &Revision, file: &RelPath) -> Option<Vec<(usize, String)>> {
    let source = revision.source(file)?;
    let is_prose = |node: Node| node.is(Kind::Comment) || node.is_docstring();
    let depth = |node: Node| node.ancestors().filter(|up| up.is(Kind::Block)).count();
    // A string's leaves need not hold all of its text.
    let nodes =
        source.root().walk_except(is_prose).filter(|it| (it.is_leaf() || it.is(Kind::String)) && !is_prose(*it));
    Some(nodes.map(|node| (depth(node), node.text().to_owned())).collect())
}

fn compare_behaviour(
    driver: &Driver,
    patched: &Revision,
    upstream: &Revision,
    tests: &[TestId],
    report: Option<&str>,
) -> Result<(Verdict, String), Blocker> {
    if let Some(report) = report
        && let Some(difference) = difference_on_report(driver, patched, upstream, report)?
    {
        return Ok((Verdict::Review, difference));
    }
    let files: BTreeSet<RelPath> = tests.iter().map(TestId::file).collect();
    let mut agreed = BTreeSet::new();
    for source in files.iter().take(MAX_TEST_FILES).filter_map(|file| patched.source(file)) {
        let (text, inputs) = vary(&source, &tests_in(&source, tests));
        if inputs.is_empty() {
            continue;
        }
        let ours = run_inputs(driver, patched, &source, &text, &inputs)?;
        let theirs = run_inputs(driver, upstream, &source, &text, &inputs)?;
        let again = run_inputs(driver, upstream, &source, &text, &inputs)?;
        let (Some(ours), Some(theirs), Some(again)) = (ours, theirs, again) else { continue };
        for (number, input) in inputs.iter().enumerate() {
            // What the upstream fix itself does not repeat, such as the time of day, is no difference.
            if theirs[number] != again[number] {
                continue;
            }
            if let Some(difference) = difference_on_input(input, &ours[number], &theirs[number]) {
                return Ok((Verdict::Review, difference));
            }
            agreed.extend(theirs[number].values().map(|(result, _)| result.clone()));
        }
    }
    let results = count(agreed.len(), "different result");
    if agreed.len() < MIN_RESULTS {
        return Ok((
            Verdict::Review,
            format!("it is not the upstream fix, and the generated inputs give only {results}"),
        ));
    }
    Ok((Verdict::Alike, format!("it agrees with the upstream fix on generated inputs that give {results}")))
}

fn difference_on_report(
    driver: &Driver,
    patched: &Revision,
    upstream: &Revision,
    report: &str,
) -> Result<Option<String>, Blocker> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, report)?;
    let args = ["repro", "--report", &file.path().to_string_lossy()];
    let ours = name(driver.run(patched, &args)?.outcome);
    let theirs = name(driver.run(upstream, &args)?.outcome);
    if ours == theirs {
        return Ok(None);
    }
    Ok(Some(format!("the report is {ours} with the patch, and {theirs} with the upstream fix")))
}

fn tests_in<'a>(source: &'a Source, ids: &[TestId]) -> Vec<Node<'a>> {
    let own = ids.iter().filter(|id| id.file() == *source.path());
    let mut tests: Vec<Node> = own.filter_map(|id| test_named(source, id.family(), None)).collect();
    tests.sort_by_key(|test| test.id());
    tests.dedup();
    tests
}

/// What each test gave, and at which line.
type Results = BTreeMap<TestId, (String, u32)>;

/// Runs the test file `source` as `text`. For each input, how its tests have failed; `None` if the file has not loaded.
fn run_inputs(
    driver: &Driver,
    revision: &Revision,
    source: &Source,
    text: &str,
    inputs: &[Input],
) -> Result<Option<Vec<Results>>, Blocker> {
    let varied = revision.with(&revision.rewrite(source, text).unwrap_or_default());
    let failures = driver.test_briefly(&varied, [&TestId::new(source.path().as_str())])?.failures;
    if failures.iter().any(|failure| failure.id.name().is_none()) {
        return Ok(None);
    }
    let dir = revision.dir.to_string_lossy();
    let mut all = Vec::new();
    for input in inputs {
        let mut results = Results::new();
        for failure in failures.iter().filter(|failure| input.lines.contains(&failure.line)) {
            results.insert(failure.id.clone(), (outcome(failure).replace(&*dir, ""), failure.line));
        }
        all.push(results);
    }
    Ok(Some(all))
}

fn difference_on_input(input: &Input, ours: &Results, theirs: &Results) -> Option<String> {
    let test = ours.keys().chain(theirs.keys()).find(|test| ours.get(*test) != theirs.get(*test))?;
    let shown = |results: &Results| results.get(test).map_or("a pass".to_owned(), |(result, _)| brief(result, 100));
    Some(format!("`{}` gives {}, and with the upstream fix {}", input.text, shown(ours), shown(theirs)))
}

/// The wording of an error is no behaviour that a search could have matched, but its kind is.
fn outcome(failure: &Failure) -> String {
    match &failure.actual {
        Some(actual) => actual.clone(),
        None if failure.kind.contains("Assertion") => brief(&failure.message, 300),
        None => failure.kind.clone(),
    }
}
