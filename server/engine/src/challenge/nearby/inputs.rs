//! Finds the inputs near a test's own, and runs them on warm workers.
//!
//! Invariant: a test is varied only in a worker's own tree, and the same test always gives the same inputs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use redgreen_core::{Cancel, Difference, Edit, TestId, TestResult};
use redgreen_repair::is_assertion;
use redgreen_repair::variations::{Variation, literal_inputs, named_inputs, test_named, vary, vary_recorded};
use redgreen_runners::{Examined, Watch};
use redgreen_syntax::{Kind, Node, Source};

use super::sample::Sample;
use crate::error::EngineError;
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
    pub fn difference(&self, new: &Sample) -> Option<Difference> {
        let [before, after] = self.old.contrast(new)?;
        Some(Difference {
            test: self.test.clone(),
            file: self.source.path().clone(),
            line: self.source.text().line_of(self.variation.edit.range.start),
            input: self.variation.text.replace('`', "'"),
            before,
            after,
            crash: false,
        })
    }
}

/// Runs varied tests on one tree.
pub(super) struct Varier<'a> {
    pub runner: TrialRunner<'a>,
    pub cancel: &'a Cancel,
}

impl Varier<'_> {
    pub fn sample_of(&mut self, input: &Input) -> Result<Option<Sample>, EngineError> {
        self.sample(&input.test, &input.source, &input.variation, input.timeout)
    }

    /// Each with what this tree gives for it.
    pub fn inputs_near(&mut self, test: &TestResult, deadline: Instant) -> Result<Vec<Input>, EngineError> {
        let mut inputs = Vec::new();
        let Some(source) = self.runner.tree.source(&test.id.file()) else { return Ok(inputs) };
        let Some(node) = node_of(&source, test) else { return Ok(inputs) };
        if Instant::now() > deadline {
            return Ok(inputs);
        }
        let timeout = limits::timeout(limits::BRIEF, test.seconds.min(1.0));
        for variation in spread(self.variations(test, node)?) {
            if Instant::now() > deadline {
                break;
            }
            let Some(old) = self.sample(&test.id, &source, &variation, timeout)? else { continue };
            inputs.push(Input {
                test: test.id.clone(),
                source: source.clone(),
                node: node.id(),
                variation,
                is_near_a_pass: test.error.is_none(),
                timeout,
                old,
            });
        }
        Ok(inputs)
    }

    /// For each value that the test passes to a call. None unless the test ends alone as it did in the suite.
    fn variations(&mut self, test: &TestResult, node: Node) -> Result<Vec<Vec<Variation>>, EngineError> {
        let source = node.source();
        let failing_lines = test.error.iter().flat_map(|error| error.lines_in(source.path()));
        let stop = failing_lines.into_iter().find(|line| node.lines().contains(line));
        let stop = stop.and_then(|line| source.statement_node(line));
        let names: Vec<Node> = named_inputs(node).filter(|name| matters(*name, stop)).take(WATCHED_LINES).collect();
        let watch: Vec<Watch> = names.iter().map(|name| watch_of(*name)).collect();
        let Some(plain) = self.run(&test.id, None, limits::ample([test]), &watch)? else { return Ok(Vec::new()) };

        let mut values: Vec<Vec<Variation>> = literal_inputs(node).filter(|it| matters(*it, stop)).map(vary).collect();
        for (name, watch) in names.iter().zip(&watch) {
            let visits = plain.reply.visits.iter().rev().filter(|visit| visit.line == watch.line);
            if let Some(value) = visits.flat_map(|visit| &visit.values).find(|value| value.name == watch.names[0]) {
                values.push(vary_recorded(*name, &value.text));
            }
        }
        if Sample::of(plain, source).is_none_or(|plain| plain.kind() != test.kind()) {
            return Ok(Vec::new());
        }
        Ok(values)
    }

    fn sample(
        &mut self,
        test: &TestId,
        source: &Source,
        variation: &Variation,
        timeout: Duration,
    ) -> Result<Option<Sample>, EngineError> {
        let change = Some((source, std::slice::from_ref(&variation.edit)));
        Ok(self.run(test, change, timeout, &[])?.and_then(|examined| Sample::of(examined, source)))
    }

    fn run(
        &mut self,
        test: &TestId,
        change: Option<(&Source, &[Edit])>,
        timeout: Duration,
        watch: &[Watch],
    ) -> Result<Option<Examined>, EngineError> {
        let attempt = Attempt { change, tests: std::slice::from_ref(test), mode: TrialMode::SWAP, timeout, watch };
        self.runner.examine(attempt, self.cancel)
    }
}

pub(super) fn has_inputs(tree: &Tree, test: &TestResult) -> bool {
    let has = |node: Node| literal_inputs(node).chain(named_inputs(node)).next().is_some();
    tree.source(&test.id.file()).is_some_and(|source| node_of(&source, test).is_some_and(has))
}

fn node_of<'s>(source: &'s Source, test: &TestResult) -> Option<Node<'s>> {
    test_named(source, test.id.family(), test.line)
}

/// Whether varying this value can show anything, in a test that fails at the statement `stop`.
fn matters(value: Node, stop: Option<Node>) -> bool {
    // The values of a parameterised test are recorded, one case at a time.
    if value.enclosing(Kind::Decorator).is_some() {
        return false;
    }
    let Some(stop) = stop else { return true };
    // The old code never gets past the failure, and an earlier assertion is about another input.
    value.start() < stop.end() && (stop.holds(value) || !value.ancestors().any(is_assertion))
}

fn watch_of(name: Node) -> Watch {
    let line = name.statement().map_or(name.line(), Node::line);
    Watch { file: name.source().path().clone(), line, names: vec![name.path_text()] }
}

/// Takes from all values alike. Where there are few, each gets its edge cases first.
fn spread(values: Vec<Vec<Variation>>) -> Vec<Variation> {
    let mut random = fastrand::Rng::with_seed(1);
    let blur = values.len() as f64;
    let ranked = values.into_iter().flat_map(|variations| variations.into_iter().enumerate());
    let mut all: Vec<(f64, Variation)> = ranked.map(|(rank, it)| (rank as f64 + blur * random.f64(), it)).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all.into_iter().take(INPUTS).map(|(_, variation)| variation).collect()
}
