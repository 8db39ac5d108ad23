//! Tries slips in the changed statements that tests run, on a warm worker.
//!
//! Invariant: a statement is called unpinned only if all its tests have passed with each of its mutants, and one of
//! them fails when it throws. That shows that the worker takes up changes to it.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use redgreen_core::{Edit, TestId, TestResult, Untested, UntestedKind};
use redgreen_repair::{mutants, trap};
use redgreen_runners::TrialOutcome;
use redgreen_syntax::{Kind, Node};

use super::Subject;
use super::changed::ChangedFile;
use super::reach::{is_active, untested};
use crate::error::EngineError;
use crate::trial::{Attempt, TrialMode, TrialRunner, limits};

/// Mutants get the time of one run of the suite, and at least this.
const LEAST_TIME: Duration = Duration::from_secs(2);

/// `tests` are those that the runner may be asked for.
pub(super) fn examine(
    subject: &Subject,
    files: &[ChangedFile],
    runner: &mut TrialRunner,
    tests: &[TestId],
) -> Result<Vec<Untested>, EngineError> {
    let allowed: HashSet<&TestId> = tests.iter().collect();
    let time = LEAST_TIME.max(Duration::from_secs_f64(subject.run.seconds));
    let deadline = Instant::now() + time;
    let added = files.iter().flat_map(ChangedFile::hunks).flat_map(|hunk| hunk.added);
    let mut statements: Vec<Node> =
        added.filter(|it| is_active(*it) && it.enclosing(Kind::Function).is_some()).collect();
    // Whether these have run at all bears on the outcome, so they come first and take the time that they need.
    statements.sort_by_key(|statement| sharing_line(*statement).is_none());

    let mut found = Vec::new();
    for statement in statements {
        let (first, last) = statement.lines().into_inner();
        let mut users = subject.tests_of(statement.source().path(), first, last);
        if users.is_empty() || !users.iter().all(|test| allowed.contains(&test.id)) {
            continue;
        }
        users.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let mut trials = Trials { subject, runner, statement, users: &users };
        if let Some(holder) = sharing_line(statement)
            && trials.pass_with(trap(statement))? == Some(true)
            && trials.pass_with(trap(holder))? == Some(false)
        {
            found.push(untested(UntestedKind::NotRun, statement, first..=last));
        } else if Instant::now() < deadline && trials.all_mutants_survive(deadline + time)? {
            found.push(untested(UntestedKind::NotPinned, statement, first..=first));
        }
    }
    Ok(found)
}

/// The statement that holds this one and has code on its line, as in `if (a) return b;`. Coverage cannot tell them apart.
fn sharing_line(statement: Node) -> Option<Node> {
    let holder = statement.parent()?.statement()?;
    let is_branch = holder.kind().is_loop() || matches!(holder.kind(), Kind::If | Kind::Case);
    let first_on_line = statement.source().statement_node(statement.line());
    (is_branch && first_on_line != Some(statement)).then_some(holder)
}

struct Trials<'a, 'r> {
    subject: &'a Subject<'a>,
    runner: &'a mut TrialRunner<'r>,
    statement: Node<'a>,
    /// The passing tests that run its line, the quickest first.
    users: &'a [&'a TestResult],
}

impl Trials<'_, '_> {
    fn all_mutants_survive(&mut self, deadline: Instant) -> Result<bool, EngineError> {
        let mut survivors = 0;
        for mutant in mutants(self.statement) {
            match self.pass_with(Some(mutant))? {
                Some(false) => return Ok(false),
                Some(true) if Instant::now() > deadline => return Ok(false),
                Some(true) => survivors += 1,
                None => {}
            }
        }
        Ok(survivors > 0 && self.pass_with(trap(self.statement))? == Some(false))
    }

    /// `None` if the edit does not compile, or the worker cannot try it.
    fn pass_with(&mut self, edit: Option<Edit>) -> Result<Option<bool>, EngineError> {
        let Some(edit) = edit else { return Ok(None) };
        let source = self.statement.source();
        let (first, last) = self.statement.lines().into_inner();
        let runs_at_load = self.subject.run.load_coverage.touches(source.path(), first, last);
        let tests: Vec<TestId> = self.users.iter().map(|test| test.id.clone()).collect();
        let slowest = self.users.last().map_or(0.0, |test| test.seconds);
        let attempt = Attempt {
            change: Some((source, std::slice::from_ref(&edit))),
            tests: &tests,
            mode: if runs_at_load { TrialMode::RELOAD } else { TrialMode::FRESH },
            timeout: limits::timeout(limits::BRIEF, slowest),
            watch: &[],
        };
        let examined = self.runner.examine(attempt, &self.subject.project.job.cancel)?;
        Ok(examined.map(|it| it.reply.outcome == TrialOutcome::Passed))
    }
}
