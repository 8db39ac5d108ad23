//! A warm trial must give the verdict that a cold run gives.

use std::sync::Arc;
use std::time::Duration;

use redgreen_core::{Cancel, FileChange, Patch, RelPath, SourceText, Splice, TestId, apply_edits};
use redgreen_repair::{Candidate, Facts, Vocabulary, propose};
use redgreen_runners::{Change, Level, Role, Run, RunRequest, Suite, Trial, TrialOutcome};
use redgreen_syntax::Source;

use crate::support::{Project, jvm, node};

struct Case {
    source: Arc<Source>,
    line: u32,
    candidate: Candidate,
    test: TestId,
    level: Level,
}

impl Case {
    fn changed_text(&self) -> String {
        apply_edits(self.source.text().as_str(), &self.candidate.edits).unwrap()
    }
}

impl std::fmt::Display for Case {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}: {} under {}", self.source.path(), self.line, self.candidate.title, self.test)
    }
}

const LIMIT: Duration = Duration::from_secs(2);
/// How many copies of a package one build takes.
const COPIES: usize = 50;

/// Tries `wanted` of the search's own candidates that compile, and those met on the way that do not.
fn check(project: &Project, wanted: usize) {
    compare(project, wanted, |suite, cases| cases.iter().map(|case| passes_alone(suite, case)).collect());
}

/// As `check`, where a cold run costs a build: one build takes many candidates, each in its own copy of `package`.
fn check_in_copies(project: &Project, wanted: usize, package: &str) {
    let in_copies = |suite: &Suite, cases: &[Case]| {
        cases.chunks(COPIES).flat_map(|cases| pass_in_copies(project, suite, package, cases)).collect()
    };
    compare(project, wanted, in_copies);
}

fn compare(project: &Project, wanted: usize, cold: impl Fn(&Suite, &[Case]) -> Vec<bool>) {
    let (suite, cancel) = (project.suite(), Cancel::default());
    let baseline = suite.run(&RunRequest { coverage: true, first: true, ..RunRequest::default() }, &cancel).unwrap();
    let cases = cases(project, &suite, &baseline);

    // One worker takes them all, so that whatever one trial leaves behind meets the next.
    let tests: Vec<TestId> = baseline.results.keys().cloned().collect();
    let mut worker = suite.worker(&Patch::default(), &tests, &cancel).unwrap();
    let (mut replies, mut compiled) = (Vec::new(), 0);
    while compiled < wanted {
        let case =
            cases.get(replies.len()).unwrap_or_else(|| panic!("only {compiled} of {} candidates compile", cases.len()));
        let splice = Splice::of(case.source.text(), &case.candidate.edits).unwrap();
        let (changes, tests) =
            (&[Change { file: case.source.path().clone(), splice }], std::slice::from_ref(&case.test));
        let trial = Trial { changes, tests, level: case.level, timeout_ms: LIMIT.as_millis() as u64, watch: &[] };
        let reply = worker.trial(&trial, &cancel).unwrap();
        assert_ne!(reply.outcome, TrialOutcome::Unsupported, "{case}");
        compiled += usize::from(reply.outcome != TrialOutcome::Invalid);
        replies.push(reply);
    }
    drop(worker);

    let (tried, verdicts) = (replies.len(), cold(&suite, &cases[..replies.len()]));
    let both = cases.iter().zip(&replies).zip(&verdicts);
    let disagreements: Vec<String> = both
        .filter(|((_, warm), passes)| **passes != (warm.outcome == TrialOutcome::Passed))
        .map(|((case, warm), passes)| format!("{case}: warm {warm:?}, but passes cold: {passes}"))
        .collect();
    let passes = verdicts.iter().filter(|passes| **passes).count();
    println!("{} of {tried} candidates agree; {wanted} compile and {passes} pass", tried - disagreements.len());
    assert!(disagreements.is_empty(), "{disagreements:#?}");
    assert!(
        wanted < 50 || (1..wanted).contains(&passes),
        "{passes} of {wanted} pass, so a constant answer would agree"
    );
}

fn run_cold(suite: &Suite, patch: Patch, tests: Vec<TestId>) -> Run {
    let request = RunRequest { patch, tests: Some(tests), test_timeout: Some(LIMIT), ..RunRequest::default() };
    suite.run(&request, &Cancel::default()).unwrap()
}

fn passes_alone(suite: &Suite, case: &Case) -> bool {
    let bytes = |text: &str| Some(text.as_bytes().into());
    let change = FileChange::new(bytes(case.source.text().as_str()), bytes(&case.changed_text()));
    run_cold(suite, Patch::from_iter([(case.source.path().clone(), change)]), vec![case.test.clone()])
        .passed(&case.test)
}

fn pass_in_copies(project: &Project, suite: &Suite, package: &str, cases: &[Case]) -> Vec<bool> {
    let copied = |text: &str, copy: usize| text.replace(package, &format!("{package}{copy}_"));
    let files = project.tree().into_keys().filter(|path| path.is_file() && path.parent().unwrap().ends_with(package));
    let files: Vec<RelPath> = files.map(|path| RelPath::below(&project.root, &path).unwrap()).collect();
    let test = |copy: usize| TestId::new(&copied(cases[copy].test.as_str(), copy));
    let file_of = |copy: usize, file: &RelPath| {
        let is_changed = file == cases[copy].source.path();
        let text = if is_changed { cases[copy].changed_text() } else { project.read(file.as_str()) };
        let change = FileChange::new(None, Some(copied(&text, copy).as_bytes().into()));
        (RelPath::new(&copied(file.as_str(), copy)).unwrap(), change)
    };
    let mut left: Vec<usize> = (0..cases.len()).collect();
    loop {
        let patch = left.iter().flat_map(|&copy| files.iter().map(move |file| file_of(copy, file))).collect();
        let run = run_cold(suite, patch, left.iter().map(|&copy| test(copy)).collect());
        let Some(error) = run.failure(&TestId::new(".")).and_then(|result| result.error.as_ref()) else {
            assert!(left.iter().all(|&copy| run.passed(&test(copy)) || run.cause(&test(copy)).is_some()), "{run:#?}");
            return (0..cases.len()).map(|copy| run.passed(&test(copy))).collect();
        };
        // The copies that the compiler names have failed, and the build is made again without them.
        let before = left.len();
        left.retain(|&copy| !error.message.contains(&copied(&format!("/{package}/"), copy)));
        assert!(left.len() < before, "{error:#?}");
    }
}

/// Goes round the statements, so that every one has its turn, and round the tests that run each.
fn cases(project: &Project, suite: &Suite, baseline: &Run) -> Vec<Case> {
    let parse = |file: &RelPath| Source::parse(file.clone(), SourceText::from(project.read(file.as_str()).as_str()));
    let is_source = |file: &&RelPath| suite.role(file) == Role::Source && file.under(&project.root).is_file();
    let sources: Vec<Arc<Source>> = baseline.loaded.iter().filter(is_source).filter_map(parse).map(Arc::new).collect();
    let vocabulary = Vocabulary::new(sources.iter().cloned());
    let mut cases = Vec::new();
    for source in &sources {
        for line in 1..=source.text().line_count() {
            let Some(statement) = source.statement_at(line).filter(|statement| *statement.lines.start() == line) else {
                continue;
            };
            let (file, last) = (source.path(), *statement.lines.end());
            let at_load = baseline.load_coverage.touches(file, line, last);
            let (first, last) = if at_load { (1, u32::MAX) } else { (line, last) };
            let tests: Vec<_> =
                baseline.results.values().filter(|test| test.coverage.touches(file, first, last)).collect();
            let candidates = propose(source, line, &Facts::new(&[], &[], &vocabulary)).candidates;
            for (turn, (candidate, test)) in candidates.into_iter().zip(tests.iter().cycle()).enumerate() {
                let level = if at_load { Level::Reload } else { Level::Swap };
                // The statements take their turns in a scattered order, so that a small sample is spread too.
                let order = (turn, line * 37 % 101);
                cases.push((order, Case { source: source.clone(), line, candidate, test: test.id.clone(), level }));
            }
        }
    }
    cases.sort_by_key(|(order, _)| *order);
    cases.into_iter().map(|(_, case)| case).collect()
}

mod full {
    use super::{Project, check, check_in_copies, jvm, node};

    #[test]
    fn pytest() {
        check(&Project::fixture("pytest/stateful"), 200);
    }

    #[test]
    fn unittest() {
        check(&Project::fixture("unittest/stateful").without_pytest(), 200);
    }

    #[test]
    fn django() {
        check(&Project::fixture("unittest/django").without_pytest(), 200);
    }

    #[test]
    fn mocha() {
        check(&node::project("mocha_stateful"), 200);
    }

    #[test]
    fn node_test() {
        check(&node::project("node_test_stateful"), 200);
    }

    #[test]
    fn jest() {
        check(&node::project("jest_stateful"), 200);
    }

    #[test]
    fn vitest() {
        check(&node::project("vitest_stateful"), 200);
    }

    #[test]
    fn maven() {
        check_in_copies(&jvm::project("maven_stateful"), 200, "bank");
    }

    #[test]
    fn gradle() {
        check_in_copies(&jvm::project("gradle_stateful"), 200, "bank");
    }
}

mod slow {
    use super::*;

    #[test]
    fn a_few_candidates_agree() {
        check(&Project::fixture("pytest/stateful"), 20);
        check(&node::project("node_test_stateful"), 20);
    }
}
