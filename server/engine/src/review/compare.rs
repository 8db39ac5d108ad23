//! Runs the old and the new code side by side on the calls of a changed function, and of those that lead to it.
//!
//! The worker has the new tree, so the tests and their objects are the new ones, and the old code is swapped in.

use std::collections::HashSet;

use redgreen_core::{Patch, RelPath, TestId, TestResult};
use redgreen_repair::reshapes_objects;
use redgreen_runners::{Replay, Replayed, VersionStatus};
use redgreen_syntax::Node;
use tracing::debug;

use super::Subject;
use super::callers::Callers;
use super::changed::{ChangedFile, ChangedFunction, counterpart, node_of, runs};
use super::differences::{Found, Trust, shows_difference};
use crate::challenge::behaviour::{Recorded, Row};
use crate::challenge::functions::{Located, is_among, own_name};
use crate::challenge::literals::Literals;
use crate::challenge::replay::{quick_sample, spread};
use crate::error::EngineError;
use crate::trial::{TrialMode, TrialRunner, changes_of, limits};

const MAX_OUTER: usize = 2;
const MAX_TARGETS: usize = 8;
const INPUTS: usize = 1200;
/// For one function's inputs: a share of the suite's time, within these bounds.
const TIME_SHARE: f64 = 0.3;
const LEAST_MS: u64 = 400;
const MOST_MS: u64 = 2000;
const CALL_MS: u64 = 200;

pub(super) struct Comparer<'a> {
    subject: &'a Subject<'a>,
    files: &'a [ChangedFile],
    changed: &'a [ChangedFunction],
    /// The tests that the worker may be asked for.
    tests: HashSet<&'a TestId>,
    reshapes_objects: bool,
    /// The outer functions that have been compared, each with the tests whose calls were taken.
    done: Vec<(Located, Vec<&'a TestResult>)>,
}

impl<'a> Comparer<'a> {
    pub fn new(
        subject: &'a Subject<'a>,
        files: &'a [ChangedFile],
        changed: &'a [ChangedFunction],
        tests: &'a [TestId],
    ) -> Comparer<'a> {
        let versions = files.iter().filter_map(|file| file.before.as_ref().zip(file.after.as_ref()));
        let reshapes_objects = versions.into_iter().any(|(before, after)| reshapes_objects(before, after));
        Comparer { subject, files, changed, tests: tests.iter().collect(), reshapes_objects, done: Vec::new() }
    }

    /// Returns whether both versions have run on some input.
    pub fn compare(
        &mut self,
        runner: &mut TrialRunner,
        changed: &ChangedFunction,
        found: &mut Found,
    ) -> Result<bool, EngineError> {
        let subject = self.subject;
        let own: Located = (changed.source.clone(), changed.function.clone());
        let mut users: Vec<&TestResult> =
            subject.ended_tests().filter(|test| self.tests.contains(&test.id) && changed.is_run_by(test)).collect();
        // Variations get to the changed line soonest from the calls that already do.
        let runs_line = |test: &&TestResult| test.coverage.touches(&changed.file, changed.line, changed.line);
        if users.iter().any(runs_line) && !self.changes_several_places(changed) {
            users.retain(|test| runs_line(test) || subject.targets.contains(&test.id));
        }
        let callers = Callers::of(subject, &self.sample(users.clone()));
        let has_changed_caller = callers.direct(&own).any(|caller| self.is_changed(caller));
        // A new function matters where old code calls it by itself, as it does an override.
        if users.is_empty() || (changed.is_new && (has_changed_caller || !self.joins_old_class(&own))) {
            return Ok(!users.is_empty());
        }

        let mut literals = self.literals(changed);
        let known = found.differences.len();
        let mut is_compared = false;
        let mut unreached = None;
        let is_open = callers.is_open(&own);
        if self.existed(&own, is_open) {
            let rows = self.replay(runner, &own, &self.sample(users.clone()), &literals)?;
            let takes_plain_values = !rows.is_empty() && rows.iter().all(|row| row.input.is_source);
            // The outer functions may pass on what shows a difference here.
            let simplest = rows.iter().filter(|row| shows_difference(row)).min_by_key(|row| row.input.call.len());
            if let Some(row) = simplest {
                literals.add_of_call(&row.input.call);
                unreached = Some(row.input.call.clone()).filter(|_| !is_open && !has_changed_caller);
            }
            let trust = match (is_open, has_changed_caller) {
                (true, _) => Trust::AllInputs,
                (false, false) => Trust::RecordedCalls,
                (false, true) => Trust::NoInput,
            };
            is_compared = found.take(subject, changed, &own.1, rows, trust, self.reshapes_objects);
            if is_open && is_compared && (takes_plain_values || found.has_plain_input_since(known)) {
                return Ok(true);
            }
        }

        let outer = callers.outer(&own).into_iter().filter(|(outer, _)| self.existed(outer, true));
        for (outer, leads_to_it) in outer.take(MAX_OUTER).collect::<Vec<_>>() {
            if found.has_plain_input_since(known) {
                break;
            }
            let covers_it = |(earlier, tests): &(Located, Vec<&TestResult>)| {
                is_among(std::slice::from_ref(earlier), &outer) && tests.iter().any(|test| changed.is_run_by(test))
            };
            if self.done.iter().any(covers_it) {
                is_compared |= leads_to_it;
                continue;
            }
            let tests =
                self.sample(users.iter().copied().filter(|test| runs(test, outer.0.path(), &outer.1)).collect());
            let rows = self.replay(runner, &outer, &tests, &literals)?;
            let trust = if leads_to_it { Trust::AllInputs } else { Trust::OnlyDifferences };
            if found.take(subject, changed, &outer.1, rows, trust, self.reshapes_objects) {
                is_compared = true;
                self.done.push((outer, tests));
            }
        }
        found.keep_best_since(known);
        if found.differences.len() == known {
            found.unreached.extend(unreached);
        }
        Ok(is_compared)
    }

    fn is_changed(&self, (source, function): &Located) -> bool {
        self.changed.iter().any(|it| it.source.path() == source.path() && it.function == *function)
    }

    fn changes_several_places(&self, changed: &ChangedFunction) -> bool {
        let hunks = self.files.iter().filter(|file| file.path == changed.file).flat_map(ChangedFile::hunks);
        hunks.filter(|hunk| changed.function.lines.contains(&hunk.line)).count() > 1
    }

    fn joins_old_class(&self, (source, function): &Located) -> bool {
        let Some((class, _)) = function.name.rsplit_once('.') else { return false };
        let old = self.subject.base.source(source.path());
        old.is_some_and(|old| {
            old.functions().iter().any(|it| it.name.rsplit_once('.').is_some_and(|(it, _)| it == class))
        })
    }

    /// Whether the old version can take the calls of the new. A function that others rely on keeps its meaning when it
    /// gains a parameter, and a private one need not.
    fn existed(&self, (source, function): &Located, is_open: bool) -> bool {
        let Some(old) = self.subject.base.source(source.path()) else { return false };
        let Some(new) = node_of(source, function) else { return false };
        counterpart(new, &old).is_some_and(|(_, old)| {
            let [old, new] = [old, new].map(parameter_names);
            old == new
                || (is_open && old.len() <= new.len() && old.iter().all(|name| new.contains(name)))
                || (is_open && old.len() == new.len())
        })
    }

    /// The targets among these tests, and some of the others.
    fn sample(&self, tests: Vec<&'a TestResult>) -> Vec<&'a TestResult> {
        let (targets, others): (Vec<_>, Vec<_>) =
            tests.into_iter().partition(|it| self.subject.targets.contains(&it.id));
        spread(targets, MAX_TARGETS).chain(quick_sample(others)).collect()
    }

    /// The values of the changed statements, old and new, and those that the function compares.
    fn literals(&self, changed: &ChangedFunction) -> Literals {
        let mut literals = Literals::default();
        let hunks = self.files.iter().filter(|file| file.path == changed.file).flat_map(ChangedFile::hunks);
        let mut hunks: Vec<_> = hunks.collect();
        hunks.sort_by_key(|hunk| hunk.line.abs_diff(changed.line));
        let (near, far): (Vec<_>, Vec<_>) =
            hunks.iter().partition(|hunk| hunk.line == changed.line || changed.function.lines.contains(&hunk.line));
        for hunk in &near {
            literals.add_differing(&hunk.removed, &hunk.added);
        }
        for statement in near.iter().flat_map(|hunk| hunk.added.iter().chain(&hunk.removed)) {
            literals.add_of_statement(*statement);
        }
        literals.add_of_function(&changed.source, &changed.function);
        for statement in far.iter().flat_map(|hunk| hunk.added.iter().chain(&hunk.removed)) {
            literals.add_of_statement(*statement);
        }
        literals
    }

    fn replay(
        &self,
        runner: &mut TrialRunner,
        (source, function): &Located,
        tests: &[&TestResult],
        literals: &Literals,
    ) -> Result<Vec<Row>, EngineError> {
        let subject = self.subject;
        let ids: Vec<TestId> = tests.iter().map(|test| test.id.clone()).collect();
        let (numbers, strings) = literals.boundaries();
        let line = *function.lines.start();
        let mut request = Replay {
            file: source.path().clone(),
            line,
            name: own_name(function).to_owned(),
            versions: Vec::new(),
            numbers,
            strings,
            inputs: INPUTS,
            time_ms: ((subject.run.seconds * TIME_SHARE * 1000.0) as u64).clamp(LEAST_MS, MOST_MS),
            call_ms: CALL_MS,
            as_caller: true,
        };
        // A worker may be unable to take back the change to a file that these tests have no part in.
        let is_loaded = |file: &RelPath| subject.run.loaded.contains(file);
        let is_run = |file: &RelPath| tests.iter().any(|test| !test.coverage.lines(file).is_empty());
        let mut old_versions = vec![self.old_version(is_loaded), self.old_version(is_run)];
        old_versions.dedup();
        let mut replayed = Replayed::default();
        for old in old_versions.iter().filter(|old| !old.is_empty() && !ids.is_empty()) {
            request.versions = vec![changes_of(subject.tree, old), Vec::new()];
            let timeout = limits::ample(tests.iter().copied());
            replayed = runner.replay(&[], &ids, TrialMode::FRESH, timeout, &request, &subject.project.job.cancel)?;
            debug!(file = %request.file, line, versions = ?replayed.versions, inputs = replayed.inputs.len(), "replayed");
            if replayed.versions.first().is_none_or(|status| *status == VersionStatus::Ok) {
                break;
            }
        }
        let recorded = Recorded { file: request.file, line };
        let rows = replayed.inputs.into_iter().filter(|input| input.steady).map(|it| Row::new(recorded.clone(), it));
        Ok(rows.filter(|row| row.old().is_some() && row.of(0).is_some()).collect())
    }

    /// The patch that takes the wanted files back.
    fn old_version(&self, is_wanted: impl Fn(&RelPath) -> bool) -> Patch {
        self.subject.patch.reversed().only(|file, _| is_wanted(file) && self.files.iter().any(|it| it.path == *file))
    }
}

fn parameter_names(function: Node<'_>) -> Vec<&str> {
    let names = function.parameters().into_iter().filter_map(|it| it.walk().find(|node| node.is_written()));
    names.map(Node::text).collect()
}
