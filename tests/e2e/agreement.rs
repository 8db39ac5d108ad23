//! A warm trial must give the verdict that a cold run gives.

use std::sync::Arc;
use std::time::Duration;

use redgreen_core::{Cancel, FileChange, Patch, SourceText, Splice, TestId, apply_edits};
use redgreen_repair::{Candidate, Facts, Vocabulary, propose};
use redgreen_runners::{Change, Level, Role, Run, RunRequest, Suite, Trial, TrialOutcome};
use redgreen_syntax::Source;

use crate::support::Project;

struct Case {
    source: Arc<Source>,
    line: u32,
    candidate: Candidate,
    test: TestId,
    level: Level,
}

/// Tries 200 of the search's own candidates, or as many as REDGREEN_TEST_CANDIDATES says.
pub fn check(project: &Project) {
    check_some(project, 200);
}

pub fn check_some(project: &Project, default: usize) {
    let wanted = std::env::var("REDGREEN_TEST_CANDIDATES").map_or(default, |count| count.parse().unwrap());
    let (suite, cancel) = (project.suite(), Cancel::default());
    let baseline = suite.run(&RunRequest { coverage: true, first: true, ..RunRequest::default() }, &cancel).unwrap();
    let cases = cases(project, &suite, &baseline, wanted);
    assert_eq!(cases.len(), wanted, "the fixture is too small");

    // One worker takes them all, so that whatever one trial leaves behind meets the next.
    let tests: Vec<TestId> = baseline.results.keys().cloned().collect();
    let mut worker = suite.worker(&Patch::default(), &tests, &cancel).unwrap();
    let (mut passes, mut disagreements) = (0, Vec::new());
    for Case { source, line, candidate, test, level } in &cases {
        let (file, text, tests) = (source.path().clone(), source.text(), std::slice::from_ref(test));
        let changes = [Change { file: file.clone(), splice: Splice::of(text, &candidate.edits).unwrap() }];
        let warm = worker
            .trial(&Trial { changes: &changes, tests, level: *level, timeout_ms: 2000, watch: &[] }, &cancel)
            .unwrap();
        assert_ne!(warm.outcome, TrialOutcome::Unsupported, "{file}:{line}: {}", candidate.title);

        let after = apply_edits(text.as_str(), &candidate.edits).unwrap();
        let patch = Patch::from_iter([(
            file.clone(),
            FileChange::new(Some(text.as_str().as_bytes().into()), Some(after.as_bytes().into())),
        )]);
        let request = RunRequest {
            patch,
            tests: Some(tests.to_vec()),
            test_timeout: Some(Duration::from_secs(2)),
            ..RunRequest::default()
        };
        let cold = suite.run(&request, &cancel).unwrap();
        passes += usize::from(cold.passed(test));
        if cold.passed(test) != (warm.outcome == TrialOutcome::Passed) {
            disagreements.push(format!(
                "{file}:{line}: {} under {test}: warm {warm:?}, cold {:?}",
                candidate.title,
                cold.cause(test)
            ));
        }
    }
    println!("{} of {wanted} candidates agree; {passes} pass", wanted - disagreements.len());
    assert!(disagreements.is_empty(), "{disagreements:#?}");
    assert!(
        wanted < 50 || (1..wanted).contains(&passes),
        "{passes} of {wanted} pass, so a constant answer would agree"
    );
}

/// Goes round the statements, so that every one has its turn, and round the tests that run each.
fn cases(project: &Project, suite: &Suite, baseline: &Run, wanted: usize) -> Vec<Case> {
    let parse = |file: &redgreen_core::RelPath| {
        Source::parse(file.clone(), SourceText::from(project.read(file.as_str()).as_str()))
    };
    let is_source =
        |file: &&redgreen_core::RelPath| suite.role(file) == Role::Source && file.under(&project.root).is_file();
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
            let candidates =
                propose(source, line, &Facts { errors: &[], visits: &[], vocabulary: &vocabulary }).candidates;
            for (turn, (candidate, test)) in candidates.into_iter().zip(tests.iter().cycle()).enumerate() {
                let level = if at_load { Level::Reload } else { Level::Swap };
                // The statements take their turns in a scattered order, so that a small sample is spread too.
                let order = (turn, line * 37 % 101);
                cases.push((order, Case { source: source.clone(), line, candidate, test: test.id.clone(), level }));
            }
        }
    }
    cases.sort_by_key(|(order, _)| *order);
    cases.into_iter().take(wanted).map(|(_, case)| case).collect()
}
