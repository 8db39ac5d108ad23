//! Records the calls that tests make of the changed functions, and runs the old code and each contender on them.

use redgreen_core::{Patch, TestId, TestResult};
use redgreen_runners::Replay;
use redgreen_syntax::{Function, Source};

use super::Challenge;
use super::behaviour::{Behaviours, Recorded, Row};
use super::contender::Contender;
use super::functions::{self, Located, is_among, own_name};
use super::literals::boundaries;
use crate::error::EngineError;
use crate::trial::{changes_of, limits};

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

impl Challenge<'_, '_> {
    /// The functions that the contenders change, the leader's first.
    pub(super) fn changed_functions(&self, contenders: &[Contender], leader: usize) -> Vec<Located> {
        let failing = self.results(&contenders[leader].mended);
        let mut changed: Vec<Located> = Vec::new();
        for contender in std::iter::once(&contenders[leader]).chain(contenders).filter(|it| !it.is_ruled_out()) {
            for function in functions::affected(self.runner.tree, &contender.patch, &failing) {
                if !is_among(&changed, &function) {
                    changed.push(function);
                }
            }
        }
        changed.truncate(MAX_FUNCTIONS);
        changed
    }

    /// The other functions through which the tests reach the changed ones.
    pub(super) fn outer_functions(&self, contenders: &[Contender], leader: usize) -> Vec<Located> {
        let changed = self.changed_functions(contenders, leader);
        let Some(test) = self.results(&contenders[leader].mended).first().copied() else { return Vec::new() };
        let mut outer = functions::called_by(self.runner.project, self.runner.tree, test);
        outer.retain(|function| !is_among(&changed, function));
        outer.truncate(MAX_FUNCTIONS);
        outer
    }

    /// The calls are recorded with the `leader` in place, as the failing tests then run to their end.
    pub(super) fn replay(
        &mut self,
        functions: Vec<Located>,
        contenders: &[Contender],
        leader: usize,
    ) -> Result<Behaviours, EngineError> {
        let tree = self.runner.tree;
        let mut patches: Vec<&Patch> = contenders.iter().map(|contender| &contender.patch).collect();
        let mut behaviours = Behaviours::default();
        for contender in contenders {
            let numbers = contender.switched_off.iter().map(|patch| number_of(patch, &mut patches));
            behaviours.switched_off.push(numbers.collect());
        }
        let mut versions = vec![Vec::new()];
        versions.extend(patches.iter().take(MAX_VERSIONS - 1).map(|patch| changes_of(tree, patch)));

        let recording = changes_of(tree, &contenders[leader].patch);
        for (source, function) in functions {
            let tests = self.tests_to_record(&contenders[leader], &source, &function);
            let timeout = limits::ample(self.results(&tests));
            let (numbers, strings) = boundaries(&source, &function, contenders);
            let line = *function.lines.start();
            let request = Replay {
                file: source.path().clone(),
                line,
                name: own_name(&function).to_owned(),
                versions: versions.clone(),
                numbers,
                strings,
                inputs: INPUTS,
                time_ms: TIME_MS,
                call_ms: CALL_MS,
                as_caller: false,
            };
            let replayed = self.runner.replay(&recording, &tests, self.mode, timeout, &request, self.cancel)?;
            let function = Recorded { file: request.file, line };
            for input in replayed.inputs.into_iter().filter(|input| input.steady) {
                behaviours.rows.push(Row::new(function.clone(), input));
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
        tests.extend(quick_sample(users).into_iter().map(|test| test.id.clone()));
        tests
    }
}

/// Some tests from all over the list, as many as can be recorded quickly. One is taken even if all are slow.
pub(crate) fn quick_sample(mut tests: Vec<&TestResult>) -> Vec<&TestResult> {
    let quickest = tests.iter().map(|test| test.seconds).fold(f64::INFINITY, f64::min);
    tests.retain(|test| test.seconds < RECORDING_SECONDS || test.seconds == quickest);
    // By their names and not their times, so that each job records the same ones.
    tests.sort_by_key(|test| &test.id);
    let mut seconds = 0.0;
    let mut sample = Vec::new();
    for test in spread(tests, PASSING_TESTS) {
        if seconds > RECORDING_SECONDS {
            break;
        }
        seconds += test.seconds;
        sample.push(test);
    }
    sample
}

/// At most `most` of the items, at even distances.
pub(crate) fn spread<T>(items: Vec<T>, most: usize) -> impl Iterator<Item = T> {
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
