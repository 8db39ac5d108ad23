//! Finds the inputs near a test's own, and runs them on warm workers.
//!
//! Invariant: a test is varied only in a worker's own tree, and the same test always gives the same inputs.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redgreen_core::{Cancel, Difference, Edit, TestId, TestResult};
use redgreen_repair::is_assertion;
use redgreen_repair::variations::{Variation, literal_inputs, named_inputs, test_named, vary, vary_recorded};
use redgreen_runners::{Examined, Watch};
use redgreen_syntax::{Kind, Node, Source};

use super::sample::Sample;
use crate::error::EngineError;
use crate::project::delta_debug::line_after;
use crate::project::tree::Tree;
use crate::trial::{Attempt, TrialMode, TrialRunner, limits};

/// For each test.
const INPUTS: usize = 16;
const WATCHED_LINES: usize = 6;

/// A test with one value varied.
pub(super) struct Input {
    pub test: TestId,
    pub source: Arc<Source>,
    /// The test's node.
    pub node: u32,
    pub variation: Variation,
    pub is_near_a_pass: bool,
    pub timeout: Duration,
    /// What the old code gives.
    pub old: Sample,
}

impl Input {
    pub fn difference(&self, before: &Sample, after: &Sample) -> Option<Difference> {
        let [before, after] = before.contrast(after)?;
        let (file, line) = (self.source.path().clone(), self.source.text().line_of(self.variation.edit.range.start));
        let input = self.variation.text.replace('`', "'");
        Some(Difference { test: self.test.clone(), file, line, input, before, after, crash: false })
    }
}

/// The old code, on the first runner, and the new: the last runner with `change`.
pub(super) struct Bench<'a, 'b> {
    pub runners: &'b mut [TrialRunner<'a>],
    pub change: Option<(&'b Source, &'b [Edit])>,
    /// For the old and the new code.
    pub modes: [TrialMode; 2],
    pub cancel: &'b Cancel,
}

impl Bench<'_, '_> {
    pub(super) fn new_sample(&mut self, input: &Input) -> Result<Option<Sample>, EngineError> {
        self.sample(true, &input.test, (&input.source, &input.variation), input.timeout)
    }

    /// What the old code gives a second time.
    pub(super) fn old_sample(&mut self, input: &Input) -> Result<Option<Sample>, EngineError> {
        self.sample(false, &input.test, (&input.source, &input.variation), input.timeout)
    }

    /// Whether the change moves this test's own lines, by which two runs of it are compared.
    pub(super) fn moves(&self, test: &TestId) -> bool {
        self.change.is_some_and(|(source, edits)| {
            let (text, end) = (source.text(), source.text().as_str().len());
            *source.path() == test.file() && line_after(text, edits, end) != text.line_of(end)
        })
    }

    fn sample(
        &mut self,
        is_new: bool,
        test: &TestId,
        (source, variation): (&Source, &Variation),
        timeout: Duration,
    ) -> Result<Option<Sample>, EngineError> {
        let varied = Some((source, std::slice::from_ref(&variation.edit)));
        Ok(self.run(is_new, test, varied, timeout, &[])?.and_then(|examined| Sample::of(examined, source)))
    }

    pub(super) fn run(
        &mut self,
        is_new: bool,
        test: &TestId,
        varied: Option<(&Source, &[Edit])>,
        timeout: Duration,
        watch: &[Watch],
    ) -> Result<Option<Examined>, EngineError> {
        let (change, mode) = (self.change.filter(|_| is_new), self.modes[usize::from(is_new)]);
        let runner = if is_new { self.runners.len() - 1 } else { 0 };
        let attempt = Attempt { change, tests: std::slice::from_ref(test), mode, timeout, watch };
        self.runners[runner].examine(attempt, varied, self.cancel)
    }
}

/// The inputs near each test, which all changes share.
#[derive(Default)]
pub(super) struct InputCache(Mutex<HashMap<TestId, Vec<Arc<Input>>>>);

impl InputCache {
    pub(super) fn of(
        &self,
        bench: &mut Bench,
        test: &TestResult,
        deadline: Instant,
    ) -> Result<Vec<Arc<Input>>, EngineError> {
        let known = || self.0.lock();
        if let Some(inputs) = known().get(&test.id).cloned().or((Instant::now() > deadline).then(Vec::new)) {
            return Ok(inputs);
        }
        let inputs = survey(bench, test, deadline)?;
        Ok(known().entry(test.id.clone()).or_insert(inputs).clone())
    }
}

pub(super) fn has_inputs(tree: &Tree, test: &TestResult) -> bool {
    let has = |node: Node| literal_inputs(node).chain(named_inputs(node)).next().is_some();
    tree.source(&test.id.file()).is_some_and(|source| node_of(&source, test).is_some_and(has))
}

/// A varied input may take a longer way than the test's own, and one that hangs should cost little.
pub(super) fn time_for(test: &TestResult) -> Duration {
    limits::timeout(limits::BRIEF, test.seconds.min(1.0))
}

fn node_of<'s>(source: &'s Source, test: &TestResult) -> Option<Node<'s>> {
    test_named(source, test.id.family(), test.line)
}

fn survey(bench: &mut Bench, test: &TestResult, deadline: Instant) -> Result<Vec<Arc<Input>>, EngineError> {
    let Some(source) = bench.runners[0].tree.source(&test.id.file()) else { return Ok(Vec::new()) };
    let Some(node) = node_of(&source, test) else { return Ok(Vec::new()) };
    // The old code never gets past the failure, and an earlier assertion is about another input.
    let stop = test
        .error
        .as_ref()
        .and_then(|error| error.lines_in(source.path()).into_iter().find(|it| node.lines().contains(it)));
    let stop = stop.and_then(|line| source.statement_node(line));
    let matters = |value: &Node| {
        let is_checked_apart = |stop: Node| !stop.holds(*value) && value.ancestors().any(is_assertion);
        // The values of a parameterised test are recorded, one case at a time.
        value.enclosing(Kind::Decorator).is_none()
            && stop.is_none_or(|stop| value.start() < stop.end() && !is_checked_apart(stop))
    };
    let names: Vec<Node> = named_inputs(node).filter(matters).take(WATCHED_LINES).collect();
    let line_of = |name: &Node| name.statement().map_or(name.line(), Node::line);
    let watch = |name: &Node| Watch { file: source.path().clone(), line: line_of(name), names: vec![name.path_text()] };
    let (timeout, is_near_a_pass) = (time_for(test), test.error.is_none());
    let Some(plain) = bench.run(false, &test.id, None, timeout * 4, &names.iter().map(watch).collect::<Vec<_>>())?
    else {
        return Ok(Vec::new());
    };
    let recorded = |name: &Node| {
        let visits = plain.reply.visits.iter().rev().filter(|visit| visit.line == line_of(name));
        let value = visits.flat_map(|visit| &visit.values).find(|value| value.name == name.path_text())?;
        Some(vary_recorded(*name, &value.text))
    };
    let mut values: Vec<Vec<Variation>> = literal_inputs(node).filter(matters).map(vary).collect();
    values.extend(names.iter().filter_map(recorded));
    // Alone, the test must end as it did in the suite.
    if Sample::of(plain, &source).is_none_or(|plain| plain.kind() != test.kind()) {
        return Ok(Vec::new());
    }
    let mut inputs = Vec::new();
    for variation in spread(values).into_iter().take_while(|_| Instant::now() < deadline) {
        let Some(old) = bench.sample(false, &test.id, (&source, &variation), timeout)? else { continue };
        let (test, source) = (test.id.clone(), source.clone());
        inputs.push(Arc::new(Input { test, source, node: node.id(), variation, is_near_a_pass, timeout, old }));
    }
    Ok(inputs)
}

/// Takes from all values alike. Where there are few, each gets its edge cases first.
fn spread(values: Vec<Vec<Variation>>) -> Vec<Variation> {
    let (mut random, blur) = (fastrand::Rng::with_seed(1), values.len() as f64);
    let ranked = values.into_iter().flat_map(|variations| variations.into_iter().enumerate());
    let mut all: Vec<(f64, Variation)> = ranked.map(|(rank, it)| (rank as f64 + blur * random.f64(), it)).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all.into_iter().take(INPUTS).map(|(_, variation)| variation).collect()
}
