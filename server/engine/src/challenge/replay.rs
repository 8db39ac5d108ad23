//! Records the calls that tests make of the changed functions, and runs the old code and each contender on them.

use std::collections::BTreeSet;
use std::sync::Arc;

use redgreen_core::{Patch, Splice, TestId, TestResult};
use redgreen_runners::{Change, Replay};
use redgreen_syntax::{Function, Kind, Source};

use super::Challenge;
use super::behaviour::{Behaviours, Recorded, Row};
use super::contender::Contender;
use crate::error::EngineError;
use crate::project::delta_debug::lines_of;
use crate::project::tree::{Tree, parse};
use crate::trial::limits;

const MAX_FUNCTIONS: usize = 3;
/// What a worker takes, the old code included.
const MAX_VERSIONS: usize = 32;
const FAILING_TESTS: usize = 4;
const PASSING_TESTS: usize = 16;
/// No further passing test is recorded once those before it have taken this long.
const RECORDING_SECONDS: f64 = 0.5;
const INPUTS: usize = 240;
const TIME_MS: u64 = 600;
const CALL_MS: u64 = 50;
const MAX_BOUNDARIES: usize = 12;
const MAX_STRING_LENGTH: usize = 40;

type Located = (Arc<Source>, Function);

impl Challenge<'_, '_> {
    /// The calls are recorded with the `leader` in place, as the failing tests then run to their end.
    pub(super) fn replay(&mut self, contenders: &[Contender], leader: usize) -> Result<Behaviours, EngineError> {
        let tree = self.runner.tree;
        let mut patches: Vec<&Patch> = contenders.iter().map(|contender| &contender.patch).collect();
        let mut behaviours = Behaviours::default();
        for contender in contenders {
            let numbers = contender.switched_off.iter().map(|patch| number_of(patch, &mut patches));
            behaviours.switched_off.push(numbers.collect());
        }
        let mut versions = vec![Vec::new()];
        versions.extend(patches.iter().take(MAX_VERSIONS - 1).map(|patch| changes_of(tree, patch)));

        let failing = self.results(&contenders[leader].mended);
        let mut functions: Vec<Located> = Vec::new();
        for contender in std::iter::once(&contenders[leader]).chain(contenders).filter(|it| !it.is_ruled_out()) {
            for (source, function) in affected_functions(tree, &contender.patch, &failing) {
                if !functions.iter().any(|(known, same)| known.path() == source.path() && *same == function) {
                    functions.push((source, function));
                }
            }
        }
        let recording = changes_of(tree, &contenders[leader].patch);
        for (source, function) in functions.into_iter().take(MAX_FUNCTIONS) {
            let tests = self.tests_to_record(&contenders[leader], &source, &function);
            let timeout = limits::ample(self.results(&tests));
            let (numbers, strings) = boundaries(&source, &function, contenders);
            let line = *function.lines.start();
            let request = Replay {
                file: source.path().clone(),
                line,
                name: function.name.rsplit('.').next().unwrap_or_default().to_owned(),
                versions: versions.clone(),
                numbers,
                strings,
                inputs: INPUTS,
                time_ms: TIME_MS,
                call_ms: CALL_MS,
            };
            let replayed = self.runner.replay(&recording, &tests, self.mode, timeout, &request, self.cancel)?;
            let function = Recorded { file: request.file, line };
            for input in replayed.inputs.into_iter().filter(|input| input.steady) {
                behaviours.rows.push(Row { function: function.clone(), input });
            }
        }
        Ok(behaviours)
    }

    /// A few of the tests that the leader mends, and some passing ones from all over the function's users.
    fn tests_to_record(&self, leader: &Contender, source: &Source, function: &Function) -> Vec<TestId> {
        let body = &function.body_lines;
        let mut tests: Vec<TestId> = spread(leader.mended.iter().collect(), FAILING_TESTS).cloned().collect();
        let mut users: Vec<&TestResult> = self.passing.to_vec();
        users.retain(|test| test.seconds < RECORDING_SECONDS);
        users.retain(|test| test.coverage.touches(source.path(), *body.start(), *body.end()));
        // By their names and not their times, so that each job records the same ones.
        users.sort_by_key(|test| &test.id);
        let mut seconds = 0.0;
        for test in spread(users, PASSING_TESTS) {
            if seconds > RECORDING_SECONDS {
                break;
            }
            seconds += test.seconds;
            tests.push(test.id.clone());
        }
        tests
    }
}

/// At most `most` of the items, at even distances.
fn spread<T>(items: Vec<T>, most: usize) -> impl Iterator<Item = T> {
    let step = items.len().div_ceil(most).max(1);
    items.into_iter().step_by(step)
}

/// The place of a patch in the list, to which it is added if need be.
fn number_of<'p>(patch: &'p Patch, patches: &mut Vec<&'p Patch>) -> usize {
    patches.iter().position(|known| *known == patch).unwrap_or_else(|| {
        patches.push(patch);
        patches.len() - 1
    })
}

/// What a patch does to existing code.
fn changes_of(tree: &Tree, patch: &Patch) -> Vec<Change> {
    let mut changes = Vec::new();
    for (file, change) in patch.files() {
        if let Some(splice) = tree.source(file).and_then(|source| Splice::of(source.text(), &change.edits())) {
            changes.push(Change { file: file.clone(), splice });
        }
    }
    changes
}

/// The functions that a patch changes. For a change outside any, such as to a constant, the functions of its file that
/// the failing tests run, those that name what it sets first.
fn affected_functions(tree: &Tree, patch: &Patch, failing: &[&TestResult]) -> Vec<Located> {
    let mut functions = Vec::new();
    for (file, change) in patch.files() {
        let Some(source) = tree.source(file) else { continue };
        for edit in change.edits() {
            let line = *lines_of(source.text(), &edit).start();
            if let Some(function) = source.function_at(line) {
                functions.push((source.clone(), function));
                continue;
            }
            let written = source.names_written(line);
            let runs = |function: &Function| {
                let body = &function.body_lines;
                failing.iter().any(|test| test.coverage.touches(file, *body.start(), *body.end()))
            };
            let mut users: Vec<_> = source.function_nodes().filter(|(function, _)| runs(function)).collect();
            users.sort_by_key(|(_, node)| !node.tokens().any(|token| written.iter().any(|name| name == token)));
            functions.extend(users.into_iter().take(2).map(|(function, _)| (source.clone(), function.clone())));
        }
    }
    functions
}

/// The numbers and strings of the contenders' new code, and those that the function compares or looks up.
fn boundaries(source: &Source, function: &Function, contenders: &[Contender]) -> (Vec<f64>, Vec<String>) {
    let mut literals = Literals::default();
    for (file, change) in contenders.iter().flat_map(|contender| contender.patch.files()) {
        let Some(after) = parse(file, change.after.as_ref()) else { continue };
        for edit in redgreen_core::edits_between(after.text(), &change.text_before()) {
            literals.add(&after, edit.range, false);
        }
    }
    literals.add(source, function.body.clone(), true);
    literals.numbers.truncate(MAX_BOUNDARIES);
    literals.strings.truncate(MAX_BOUNDARIES);
    (literals.numbers, literals.strings)
}

#[derive(Default)]
struct Literals {
    seen: BTreeSet<String>,
    numbers: Vec<f64>,
    strings: Vec<String>,
}

impl Literals {
    fn add(&mut self, source: &Source, range: std::ops::Range<usize>, only_compared: bool) {
        let is_outside = |node: redgreen_syntax::Node| node.end() <= range.start || range.end <= node.start();
        for node in source.root().walk_except(is_outside).filter(|node| !is_outside(*node)) {
            let is_compared = || node.ancestors().any(|it| matches!(it.kind(), Kind::Binary | Kind::Case));
            if !node.kind().is_literal() || (only_compared && !is_compared()) {
                continue;
            }
            if !self.seen.insert(node.text().to_owned()) {
                continue;
            }
            if node.is(Kind::Number) {
                self.numbers.extend(node.text().replace('_', "").parse::<f64>().ok().filter(|it| it.is_finite()));
            }
            let text = node.string_value().filter(|text| text.len() <= MAX_STRING_LENGTH && !text.contains('\\'));
            self.strings.extend(text.map(str::to_owned));
        }
    }
}
