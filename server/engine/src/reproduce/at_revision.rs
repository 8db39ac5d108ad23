//! Reproduces a report on an earlier revision, and says what has become of the bug since.
//!
//! Only the code under test is taken from a revision. The tests and their settings stay today's, since the installed
//! dependencies are today's too, and the new test has to fit today's files.

use redgreen_core::words::count;
use redgreen_core::{Outcome, Patch, Report, TestId};
use redgreen_runners::{Role, Run};

use super::{BugReport, count_runs, reproduce_here};
use crate::error::EngineError;
use crate::project::tree::Tree;
use crate::project::{Project, git};
use crate::propose::history::describe;
use crate::propose::model::Model;

#[derive(Clone, Copy, PartialEq)]
enum Bug {
    Present,
    Gone,
    /// The test fails in another way, or does not run.
    Unknown,
}

struct Trail<'a> {
    project: &'a Project<'a>,
    test: Patch,
    tests: Vec<TestId>,
    /// The test on the reported revision.
    reported: Run,
}

pub(super) fn reproduce(
    project: &Project,
    model: Option<&Model>,
    report: &BugReport,
    revision: &str,
    result: &mut Report,
) -> Result<(), EngineError> {
    let old = project.on(project.job, code_at(project, revision)?);
    reproduce_here(&old, model, report, result)?;
    let then = format!("At {revision}: {}", result.reason);
    let Some(test) = result.patch.clone() else {
        result.reason = then;
        return Ok(());
    };
    let tests = result.reproduction.get_or_insert_default().tests.clone();
    let reported = project.run(&project.request(&old.tree.with(&test), &tests))?;
    count_runs(result, 1);
    let trail = Trail { project, test, tests, reported };
    let (outcome, since) = match trail.bug_in(&project.tree, result)? {
        Bug::Present => {
            result.reason = format!("{then} It is still so today.");
            return Ok(());
        }
        Bug::Gone => (Outcome::NotReproduced, format!("Already fixed, {}.", trail.find_fix(revision, result)?)),
        Bug::Unknown => (Outcome::Stale, "Today the test fails in another way, so the code has changed.".to_owned()),
    };
    result.patch = None;
    result.failures.clear();
    result.checks.clear();
    result.questions.clear();
    let reproduction = result.reproduction.get_or_insert_default();
    reproduction.notes.retain(|note| note.kind != redgreen_core::NoteKind::Question);
    reproduction.tests.clear();
    reproduction.guards.clear();
    reproduction.file = None;
    result.end(outcome, format!("{since} {then}"));
    Ok(())
}

fn code_at(project: &Project, revision: &str) -> Result<Tree, EngineError> {
    let back = git::changes_since(project, revision)?.reversed();
    Ok(project.tree.with(&back.only(|file, _| project.suite.role(file) == Role::Source)))
}

impl Trail<'_> {
    fn bug_in(&self, tree: &Tree, result: &mut Report) -> Result<Bug, EngineError> {
        count_runs(result, 1);
        let Ok(run) = self.project.run(&self.project.request(&tree.with(&self.test), &self.tests)) else {
            self.project.job.cancel.check()?;
            return Ok(Bug::Unknown);
        };
        let is_as_reported = |now| self.reported.failures().any(|then| then.fails_like(now));
        Ok(if self.tests.iter().all(|id| run.passed(id)) {
            Bug::Gone
        } else if run.failures().any(is_as_reported) {
            Bug::Present
        } else {
            Bug::Unknown
        })
    }

    /// Bisects the commits since `revision`, and says in a phrase where the fix was made.
    fn find_fix(&self, revision: &str, result: &mut Report) -> Result<String, EngineError> {
        let mut commits = git::log(self.project, &["HEAD", &format!("^{revision}")])?;
        commits.reverse();
        // The fix is at one of these places. The one after the last commit is the working tree.
        let (mut first, mut last) = (0, commits.len());
        while first < last {
            let middle = first.midpoint(last);
            match self.bug_in(&code_at(self.project, &commits[middle].commit.id)?, result)? {
                Bug::Present => first = middle + 1,
                Bug::Gone => last = middle,
                Bug::Unknown => {
                    let later = count(last - first, "later commit");
                    return Ok(format!("by {} or one of {later}", describe(&commits[first].commit)));
                }
            }
        }
        let Some(fix) = commits.get(first) else { return Ok("by changes that are not committed".to_owned()) };
        // The log may be cut, or the revision may be on another branch.
        if first == 0
            && let Some(parent) = fix.parents.first()
            && self.bug_in(&code_at(self.project, parent)?, result)? != Bug::Present
        {
            return Ok(format!("before {}", describe(&fix.commit)));
        }
        result.reproduction.get_or_insert_default().fixed_by = Some(fix.commit.clone());
        Ok(format!("by {}", describe(&fix.commit)))
    }
}
