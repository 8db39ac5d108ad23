//! A warm worker of the model's own: it records values, makes experiments, evaluates expressions and tries fixes.
//!
//! Invariant: a miss is believed only if the unpatched code fails on this worker as it did cold.

use std::time::{Duration, Instant};

use redgreen_core::words::{brief, one_line};
use redgreen_core::{Edit, EvidenceKind, Patch, RelPath, Stats, TestError, TestId, TestResult};
use redgreen_runners::{Run, TrialOutcome, TrialReply, Watch};
use redgreen_sandbox::Isolation;
use redgreen_syntax::{Kind, Source};

use super::prompt::leading;
use crate::error::EngineError;
use crate::locate::{Group, values_sentence};
use crate::project::Project;
use crate::project::delta_debug::lines_of;
use crate::trial::{Attempt, GuardMemory, GuardResult, TrialMode, TrialRunner, fails_like, limits, try_guards};

/// The first prompt waits this long for experiments.
const EXPERIMENTS: Duration = Duration::from_secs(5);
const EXPERIMENTED: usize = 4;
const VALUE: &str = "redgreenValue";

pub(super) struct Bench<'a> {
    project: &'a Project<'a>,
    baseline: &'a Run,
    test: &'a TestResult,
    /// The tests that the worker may be asked for.
    tests: &'a [TestId],
    runner: TrialRunner<'a>,
    /// `None` if the worker cannot be relied on.
    unpatched: Option<TrialReply>,
    pub stats: Stats,
}

pub(super) enum Tried {
    /// Only the cold run can say more.
    Promising,
    /// A near miss has moved the failure, or has cured it at another test's cost.
    Missed { why: String, is_near: bool },
}

impl<'a> Bench<'a> {
    /// `tests` start with the failing one.
    pub fn new(project: &'a Project<'a>, baseline: &'a Run, tests: &'a [TestId]) -> Result<Bench<'a>, EngineError> {
        let (test, runner) = (&baseline.results[&tests[0]], TrialRunner::new(project, &project.tree, tests));
        let mut bench = Bench { project, baseline, test, tests, runner, unpatched: None, stats: Stats::default() };
        bench.unpatched =
            Some(bench.attempt(None, &tests[..1], TrialMode::RELOAD, &[])?).filter(|it| fails_like(it, test));
        Ok(bench)
    }

    /// Adds values and experiments to the leading suspects.
    pub fn examine(&mut self, group: &mut Group) -> Result<(), EngineError> {
        let (tests, started) = (&self.tests[..1], Instant::now());
        let mut sites = leading(group);
        sites.retain(|&index| group.sites[index].ran && self.unpatched.is_some());
        let watch = |&index: &usize| {
            let site = &group.sites[index];
            Watch { file: site.file().clone(), line: site.line(), names: site.source.watch_names(site.line()) }
        };
        let watches: Vec<Watch> = sites.iter().map(watch).collect();
        let visits =
            if sites.is_empty() { Vec::new() } else { self.attempt(None, tests, TrialMode::FRESH, &watches)?.visits };
        for (rank, index) in sites.into_iter().enumerate() {
            let site = &mut group.sites[index];
            let own: Vec<_> =
                visits.iter().filter(|it| it.file == *site.file() && it.line == site.line()).cloned().collect();
            values_sentence(site, &own).into_iter().for_each(|text| site.note(EvidenceKind::Values, text));
            for experiment in redgreen_repair::experiments(&site.source, site.line()) {
                if rank >= EXPERIMENTED || started.elapsed() > EXPERIMENTS {
                    break;
                }
                let change = Some((&*site.source, &experiment.edits[..]));
                if self.attempt(change, tests, TrialMode::FRESH, &[])?.outcome == TrialOutcome::Passed {
                    site.note(EvidenceKind::Experiment, format!("{} makes this test pass", experiment.text));
                }
            }
        }
        Ok(())
    }

    /// A change to several files, or to one that is no code, is left to the cold run.
    pub fn try_patch(&mut self, patch: &Patch) -> Result<Tried, EngineError> {
        let (files, started): (Vec<_>, _) = (patch.files().collect(), Instant::now());
        let (&[(file, change)], Some(unpatched)) = (&files[..], self.unpatched.clone()) else {
            return Ok(Tried::Promising);
        };
        let Some(source) = self.project.tree.source(file) else { return Ok(Tried::Promising) };
        let edits = change.edits();
        let reply = self.attempt(Some((&source, &edits)), &self.tests[..1], TrialMode::RELOAD, &[])?;
        self.stats.trial_seconds += started.elapsed().as_secs_f64();
        self.stats.trials += u64::from(reply.outcome != TrialOutcome::Invalid);
        let (name, is_near) =
            (self.test.id.short(), (&reply.kind, &reply.message) != (&unpatched.kind, &unpatched.message));
        let is_slow = reply.kind.as_deref() == Some(TestError::TIMEOUT);
        match reply.outcome {
            // A cold run has the compiler's words, and more time. One of several hunks may be cut out.
            TrialOutcome::Passed if edits.len() == 1 => self.guard(&source, &edits),
            TrialOutcome::Failed if !is_slow => {
                Ok(Tried::Missed { why: format!("`{name}` still fails ({})", error_of(&reply)), is_near })
            }
            _ => Ok(Tried::Promising),
        }
    }

    fn guard(&mut self, source: &Source, edits: &[Edit]) -> Result<Tried, EngineError> {
        let guards = self.guards(source, edits);
        let cancel = &self.project.job.cancel;
        let memory = GuardMemory::default();
        let result =
            try_guards(&mut self.runner, (source, edits), TrialMode::RELOAD, &guards, &|_| true, &memory, cancel)?;
        match result {
            GuardResult::Breaks { test, reply } if reply.test.as_ref() == Some(&test) => {
                let why = format!("it makes the test pass, but breaks `{}` ({})", test.short(), error_of(&reply));
                Ok(Tried::Missed { why, is_near: true })
            }
            _ => Ok(Tried::Promising),
        }
    }

    /// The passing tests that run the functions which `edits` change, the quickest first.
    pub fn guards(&self, source: &Source, edits: &[Edit]) -> Vec<&'a TestResult> {
        let span = |edit: &Edit| {
            source.function_at(*lines_of(source.text(), edit).start()).map_or(1..=u32::MAX, |it| it.lines)
        };
        let spans: Vec<_> = edits.iter().map(span).collect();
        let reaches =
            |test: &&TestResult| spans.iter().any(|it| test.coverage.touches(source.path(), *it.start(), *it.end()));
        let passing = self.tests.iter().filter(|id| self.baseline.passed(id)).map(|id| &self.baseline.results[id]);
        let mut guards: Vec<&TestResult> = passing.filter(reaches).collect();
        guards.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        guards
    }

    /// What `expression` holds in the failing run, each time that the statement at `line` is about to run.
    pub fn evaluate(&self, file: &RelPath, line: u32, expression: &str) -> Result<String, EngineError> {
        if self.project.sandbox.isolation() == Isolation::None {
            return Ok("nothing is evaluated, as there is no sandbox".to_owned());
        }
        let (patch, line) = match self.probe(file, line, expression) {
            Ok(probe) => probe,
            Err(why) => return Ok(why.to_owned()),
        };
        // A worker of its own, since the expression may do anything to the one that it runs in.
        let (tree, tests) = (self.project.tree.with(&patch), &self.tests[..1]);
        let watch = [Watch { file: file.clone(), line, names: vec![VALUE.to_owned()] }];
        let attempt =
            Attempt { change: None, tests, mode: TrialMode::FRESH, timeout: limits::ample([self.test]), watch: &watch };
        let reply = TrialRunner::new(self.project, &tree, tests).attempt(attempt, &self.project.job.cancel)?;
        let values: Vec<&str> = reply.visits.iter().flat_map(|visit| &visit.values).map(|value| &*value.text).collect();
        let is_as_before =
            self.unpatched.as_ref().is_some_and(|it| (&it.kind, &it.message) == (&reply.kind, &reply.message));
        Ok(match &values[..] {
            [] if is_as_before => "the test does not reach that line".to_owned(),
            [] => format!("it has no value; the test then ends with: {}", error_of(&reply)),
            [only] => (*only).to_owned(),
            [first, last @ ..] => format!("first {first}; at the last visits {}", last.join(", then ")),
        })
    }

    /// The patch that keeps the expression's value in a variable, and the line before which that is set.
    fn probe(&self, file: &RelPath, line: u32, expression: &str) -> Result<(Patch, u32), &'static str> {
        let source = self.project.tree.source(file).ok_or("that file is no code")?;
        let text = source.text();
        let statement = source.statement_node(line).map(|node| node.whole()).filter(|node| {
            let start = text.line_range(node.line()).start + source.indent(node.line()).len();
            node.start() == start && [Kind::Block, Kind::Module, Kind::Case].into_iter().any(|kind| node.is_in(kind))
        });
        let line = statement.ok_or("no statement starts on that line; name one that does")?.line();
        let declare = source.language().idioms.declare_any;
        let (start, indent) = (text.line_range(line).start, source.indent(line));
        let code = format!("{indent}{declare}{VALUE} = ({expression});{}", text.newline());
        let patch = self
            .project
            .tree
            .edit(file, &[Edit::new(start..start, code)])
            .ok_or("it cannot be written in that file")?;
        let is_sound = self.project.tree.with(&patch).source(file).is_some_and(|it| it.syntax_error().is_none());
        if is_sound { Ok((patch, line + 1)) } else { Err("that is no expression") }
    }

    fn attempt(
        &mut self,
        change: Option<(&Source, &[Edit])>,
        tests: &[TestId],
        mode: TrialMode,
        watch: &[Watch],
    ) -> Result<TrialReply, EngineError> {
        let timeout = limits::ample(tests.iter().map(|id| &self.baseline.results[id]));
        self.runner.attempt(Attempt { change, tests, mode, timeout, watch }, &self.project.job.cancel)
    }
}

fn error_of(reply: &TrialReply) -> String {
    let (kind, message) = (reply.kind.as_deref().unwrap_or("no error"), reply.message.as_deref().unwrap_or_default());
    let message = one_line(&redgreen_core::redact(message));
    brief(&if message.starts_with(kind) { message } else { format!("{kind}: {message}") }, 400)
}
