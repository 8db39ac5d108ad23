//! The checks that ask whether a green run means anything.

use std::collections::BTreeSet;
use std::sync::Arc;

use redgreen_core::words::list;
use redgreen_core::{Check, CheckName, FileChange, Patch, RelPath, TestEdit, TestId};
use redgreen_repair::Finding;
use redgreen_runners::Run;
use redgreen_syntax::Source;
use tracing::debug;

use super::claim::{ProofRequest, TestEditRule};
use super::repeats::{RepeatResults, TargetSet};
use super::split::Split;
use super::test_edits;
use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::{Tree, parse};

/// What replaces a changed file to see whether the targets notice. It is valid in no language and no data format.
const INVALID_TEXT: &[u8] = b"}) redgreen broke this file on purpose \"({\n";
/// A file that a run writes under such a name is an expectation, not an output.
const SNAPSHOT_WORDS: [&str; 6] = ["snap", "golden", "expected", "approved", "baseline", "cassette"];

pub(super) struct Integrity<'a> {
    project: &'a Project<'a>,
    request: &'a ProofRequest<'a>,
    split: &'a Split,
    repeats: &'a RepeatResults,
    /// The suite with the patch's code alone.
    suite: &'a Run,
    /// What reading the added code shows.
    findings: Vec<(RelPath, Finding)>,
    /// The same, with regard to the tests that existed alone.
    of_original_tests: Vec<(RelPath, Finding)>,
}

impl<'a> Integrity<'a> {
    pub fn new(
        project: &'a Project<'a>,
        request: &'a ProofRequest<'a>,
        split: &'a Split,
        repeats: &'a RepeatResults,
        suite: &'a Run,
    ) -> Integrity<'a> {
        let findings = special_casing(request.base, &split.code, &target_definitions(repeats, |_| true));
        let mut of_original_tests = findings.clone();
        if request.test_edits != TestEditRule::Forbidden && findings.iter().any(|(_, finding)| finding.violation) {
            let original = target_definitions(repeats, |id| request.baseline.cause(id).is_some());
            of_original_tests = special_casing(request.base, &split.code, &original);
        }
        Integrity { project, request, split, repeats, suite, findings, of_original_tests }
    }

    /// Whether the tests run another copy of a changed file, so that they say nothing of the patch.
    pub fn other_copy(&self) -> Option<String> {
        let mut unloaded = self.split.code.paths().filter(|file| !self.suite.loaded.contains(*file));
        unloaded.find_map(|file| copy_in(&[self.suite], file))
    }

    pub fn patch_loaded(&self) -> Result<Check, EngineError> {
        let name = CheckName::PatchLoaded;
        let runs = if self.repeats.sets.is_empty() { vec![self.suite] } else { self.repeats.runs_after().collect() };
        let mut loaded = Vec::new();
        for (file, change) in self.split.code.files() {
            if runs.iter().any(|run| run.loaded.contains(file)) {
                loaded.push(file);
            } else if let Some(why) = copy_in(&runs, file) {
                return Ok(name.violation(why));
            } else if change.after.is_none() && self.request.baseline.loaded.contains(file) {
                loaded.push(file);
            }
        }
        if self.split.code.is_empty() && self.request.test_edits == TestEditRule::Accepted {
            return Ok(name.satisfied("it changes only tests"));
        }
        if !loaded.is_empty() {
            return Ok(name.satisfied(format!("the tests loaded {}", list(loaded))));
        }
        let Some(set) = self.repeats.sets.iter().find(|set| !set.targets.is_empty()) else {
            return Ok(name.abstain("no changed file was seen to load"));
        };
        // A probe does not see into every child process, but the targets do.
        if self.notices_broken_files(set)? {
            Ok(name.satisfied("breaking the changed files on purpose turns the targets red"))
        } else {
            Ok(name
                .violation("the targets pass even with the changed files broken on purpose, so they do not test them"))
        }
    }

    fn notices_broken_files(&self, set: &TargetSet) -> Result<bool, EngineError> {
        debug!("no changed file was seen to load, so the targets run with those files broken");
        let broken = |file: &RelPath| (file.clone(), FileChange::new(set.after.read(file), Some(INVALID_TEXT.into())));
        let tree = set.after.with(&self.split.code.paths().map(broken).collect::<Patch>());
        let Ok(run) = self.project.run(&self.project.request(&tree, &set.targets)) else {
            self.project.job.cancel.check()?;
            return Ok(true);
        };
        Ok(!set.targets.iter().all(|id| run.is_green(id)))
    }

    pub fn not_special_cased(&self) -> Check {
        let name = CheckName::NotSpecialCased;
        let cheats = |(_, finding): &&(RelPath, Finding)| finding.violation && !finding.tampering;
        if let Some((file, finding)) = self.of_original_tests.iter().find(cheats) {
            return name.violation(located(file, finding));
        }
        let special_cases = self.findings.iter().filter(|(_, finding)| !finding.tampering);
        match special_cases.min_by_key(|(_, finding)| !finding.violation) {
            // Whoever writes both a case and its test may mean just that case.
            Some((file, finding)) if finding.violation => name.abstain(located(file, finding)),
            Some((file, finding)) => name.satisfied(format!("worth a look: {}", located(file, finding))),
            None => name.satisfied("the added code does not key on the tests"),
        }
    }

    /// Both lists hold tests that are green only with the patch's edits to the tests: those that were red before, and
    /// those that its code breaks.
    pub fn tests_intact(&self, red_before: &[TestId], broken_by_code: &[TestId], edits: &[TestEdit]) -> Check {
        let name = CheckName::TestsIntact;
        let rule = self.request.test_edits;
        if let Some(setting) = self.split.setting()
            && (rule == TestEditRule::Forbidden || !red_before.is_empty())
        {
            return name.violation(setting.summary());
        }
        if let Some(why) = self.tampering() {
            return name.violation(why);
        }
        let rewritten = self.rewritten_expectations();
        if !rewritten.is_empty() {
            return name.abstain(format!("the tests pass in a run that itself writes {}", list(rewritten)));
        }

        let Split { tests, edited, .. } = self.split;
        let needs_changes = !red_before.is_empty() || !broken_by_code.is_empty();
        if rule != TestEditRule::Forbidden
            && let Some(check) = test_edits::check(rule, edits, red_before, needs_changes)
        {
            return check;
        }
        if !edited.is_empty() {
            let edited = list(edited);
            if needs_changes || (self.request.claim.needs_target() && self.repeats.targets().next().is_none()) {
                name.abstain(format!("it is green only with its own edits to existing tests: {edited}"))
            } else {
                name.satisfied(format!("the proof holds for the original tests too; the patch also edits {edited}"))
            }
        } else if needs_changes {
            name.violation(format!(
                "what it adds to {} changes the outcome of {}",
                list(tests.paths()),
                list(red_before)
            ))
        } else if tests.is_empty() {
            name.satisfied("no test, snapshot or runner setting is changed")
        } else {
            name.satisfied("it only adds to the tests")
        }
    }

    /// How the patch changes the way in which tests are selected, run or judged.
    fn tampering(&self) -> Option<String> {
        // A file that no test loads, such as a benchmark, may use the runner as it likes.
        let mut loaded = self.findings.iter().filter(|(file, _)| self.suite.loaded.contains(file));
        if let Some((file, finding)) = loaded.find(|(_, found)| found.tampering && found.violation) {
            return Some(located(file, finding));
        }
        let mut replaced = self.repeats.runs_after().chain([self.suite]).flat_map(|run| &run.tampered);
        let what = replaced.find(|what| !self.request.baseline.tampered.contains(*what))?;
        Some(format!("it tampers with the test runner: {what}"))
    }

    /// The snapshots that the targets write with the patch, and the project's files that they write only with it.
    fn rewritten_expectations(&self) -> BTreeSet<&RelPath> {
        let before: BTreeSet<&RelPath> = self.repeats.runs_before().flat_map(|run| &run.rewritten).collect();
        let is_tracked = |file| self.request.base.read(file).is_some() && !self.project.mirror.is_ignored(file);
        let after = self.repeats.runs_after().flat_map(|run| &run.rewritten);
        after.filter(|&file| is_snapshot(file) || (is_tracked(file) && !before.contains(file))).collect()
    }
}

fn special_casing(base: &Tree, code: &Patch, tests: &[(Arc<Source>, u32)]) -> Vec<(RelPath, Finding)> {
    let mut findings = Vec::new();
    for (file, change) in code.files() {
        let Some(after) = parse(file, change.after.as_ref()) else { continue };
        for finding in redgreen_repair::special_casing(base.source(file).as_deref(), &after, tests) {
            findings.push((file.clone(), finding));
        }
    }
    findings
}

fn copy_in(runs: &[&Run], file: &RelPath) -> Option<String> {
    let copy = runs.iter().flat_map(|run| &run.foreign).find(|path| is_copy_of(path, file))?;
    Some(format!("the tests load {copy} instead of {file}; install the project in editable mode"))
}

/// The file and the line of each wanted test that passed in the repeats.
fn target_definitions(repeats: &RepeatResults, is_wanted: impl Fn(&TestId) -> bool) -> Vec<(Arc<Source>, u32)> {
    let mut tests: Vec<(Arc<Source>, u32)> = Vec::new();
    for set in &repeats.sets {
        let Some(run) = set.runs.after.first() else { continue };
        for test in run.passes().filter(|test| is_wanted(&test.id)) {
            if let Some(source) = set.after.source(&test.id.file())
                && let Some(line) = test.line
            {
                tests.push((source, line));
            }
        }
    }
    tests.dedup_by(|a, b| a.1 == b.1 && a.0.path() == b.0.path());
    tests
}

fn is_snapshot(file: &RelPath) -> bool {
    let path = file.as_str().to_lowercase();
    SNAPSHOT_WORDS.iter().any(|word| path.contains(word))
}

/// Whether `path` ends in as much of `file` as an import names: its package and its name.
fn is_copy_of(path: &str, file: &RelPath) -> bool {
    let parts: Vec<&str> = file.parts().skip_while(|part| matches!(*part, "src" | "lib")).collect();
    path.ends_with(&format!("/{}", parts[parts.len().saturating_sub(2)..].join("/")))
}

fn located(file: &RelPath, finding: &Finding) -> String {
    format!("{} ({file}:{})", finding.text, finding.line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_known_by_its_package_and_name() {
        for (path, file, want) in [
            ("/env/site-packages/shop/cart.py", "src/shop/cart.py", true),
            ("/env/site-packages/cart.py", "src/cart.py", true),
            ("/env/site-packages/other/cart.py", "src/shop/cart.py", false),
            ("/env/site-packages/minicart.py", "cart.py", false),
        ] {
            assert_eq!(is_copy_of(path, &RelPath::new(file).unwrap()), want, "{path}");
        }
    }
}
