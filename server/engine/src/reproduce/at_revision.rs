//! Reproduces a report on an earlier revision, and says what has become of the bug since.
//!
//! Only the code under test is taken from a revision. The tests and their settings stay today's, since the installed
//! dependencies are today's too, and the new test has to fit today's files.

use redgreen_core::words::count;
use redgreen_core::{Bytes, Commit, NoteKind, Outcome, Patch, RelPath, Report, Reproduction, TestId, TestResult};
use redgreen_runners::{Role, Run};

use super::{BugReport, ask_model, rules};
use crate::error::EngineError;
use crate::project::git::Revision;
use crate::project::tree::Tree;
use crate::project::{Project, git};
use crate::propose::history::describe;
use crate::propose::model::Model;

/// A fix may have been taken back. So many later states of its files are tried.
const MAX_LOOKS: usize = 12;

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
    let mut today = result.clone();
    rules::reproduce(project, report, &mut today)?;
    rules::reproduce(&old, report, result)?;
    let by_rules = result.patch.clone();
    ask_model(&old, model, report, result)?;
    let then = format!("At {revision}: {}", result.reason);
    let Some(test) = result.patch.clone() else {
        *result = today;
        result.reason = format!("{then} Today: {}", result.reason);
        return Ok(());
    };
    let Reproduction { tests, weak, .. } = result.reproduction.clone().unwrap_or_default();
    let reported = project.run(&project.request(&old.tree.with(&test), &tests))?;
    // The rules' test may show only a part of the report.
    let is_all_gone = !weak && (by_rules.as_ref() != Some(&test) || today.outcome == Outcome::NotReproduced);
    let trail = Trail { project, test, tests, reported };
    let bug = trail.bug_in(&project.tree)?;
    if bug == Bug::Present {
        result.reason = format!("{then} It is still so today.");
        return Ok(());
    }
    let (place, commit) = if bug == Bug::Gone { trail.find_fix(revision)? } else { Default::default() };
    if bug == Bug::Gone && is_all_gone {
        let reproduction = today.reproduction.get_or_insert_default();
        reproduction.fixed_by = commit;
        reproduction.notes.retain(|note| note.kind != NoteKind::Question);
        today.questions.clear();
        today.patch = None;
        today.end(Outcome::NotReproduced, format!("Already fixed, {place}. {then}"));
    } else {
        let since = if bug == Bug::Gone { format!(" That failure was ended {place}.") } else { String::new() };
        today.reason = format!("{then}{since} Today: {}", today.reason);
    }
    *result = today;
    Ok(())
}

fn code_at(project: &Project, revision: &str) -> Result<Tree, EngineError> {
    let back = git::changes_since(project, revision)?.reversed();
    Ok(project.tree.with(&back.only(|file, _| project.suite.role(file) == Role::Source)))
}

impl Trail<'_> {
    fn bug_in(&self, tree: &Tree) -> Result<Bug, EngineError> {
        let Ok(run) = self.project.run(&self.project.request(&tree.with(&self.test), &self.tests)) else {
            self.project.job.cancel.check()?;
            return Ok(Bug::Unknown);
        };
        let actual = |test: &TestResult| test.error.as_ref().and_then(|error| error.actual.clone());
        let is_as_reported =
            |now| self.reported.failures().any(|then| then.fails_like(now) && actual(then) == actual(now));
        Ok(if self.tests.iter().all(|id| run.passed(id)) {
            Bug::Gone
        } else if run.failures().any(is_as_reported) {
            Bug::Present
        } else {
            Bug::Unknown
        })
    }

    /// Where the fix was made, as a phrase, and its commit if that is known.
    fn find_fix(&self, revision: &str) -> Result<(String, Option<Commit>), EngineError> {
        let mut commits = git::log(self.project, &["HEAD", &format!("^{revision}")])?;
        commits.reverse();
        // The fix is at one of these places. The one after the last commit is the working tree.
        let (mut first, mut last) = (0, commits.len());
        loop {
            while first < last {
                let middle = first.midpoint(last);
                match self.bug_at(&commits[middle].commit.id)? {
                    Bug::Present => first = middle + 1,
                    Bug::Gone => last = middle,
                    Bug::Unknown => {
                        let later = count(last - first, "later commit");
                        return Ok((format!("by {} or one of {later}", describe(&commits[first].commit)), None));
                    }
                }
            }
            let Some(fix) = commits.get(first) else {
                return Ok(("by changes that are not committed".to_owned(), None));
            };
            // The log may be cut, or the revision may be on another branch.
            let Some(parent) = fix.parents.first() else {
                return Ok((format!("before {}", describe(&fix.commit)), None));
            };
            if first == 0 && self.bug_at(parent)? != Bug::Present {
                return Ok((format!("before {}", describe(&fix.commit)), None));
            }
            match self.last_return(parent, &commits[first..])? {
                Some(offset) => (first, last) = (first + offset + 1, commits.len()),
                None => return Ok((format!("by {}", describe(&fix.commit)), Some(fix.commit.clone()))),
            }
        }
    }

    /// The place of the last commit that has the bug again, among those that change the files of the first one.
    fn last_return(&self, parent: &str, commits: &[Revision]) -> Result<Option<usize>, EngineError> {
        let project = self.project;
        let changed = git::files_at(project, parent, &commits[0].commit.id)?;
        let files: Vec<&RelPath> =
            changed.iter().map(|(file, _)| file).filter(|file| project.is_own_code(file)).collect();
        let state = |at: usize| -> Vec<Option<Bytes>> {
            files.iter().take(MAX_LOOKS).map(|file| git::file_at(project, &commits[at].commit.id, file)).collect()
        };
        let mut seen = vec![state(0)];
        for at in (1..commits.len()).rev() {
            let state = state(at);
            if seen.contains(&state) {
                continue;
            }
            if self.bug_at(&commits[at].commit.id)? == Bug::Present {
                return Ok(Some(at));
            }
            seen.push(state);
            if seen.len() > MAX_LOOKS {
                break;
            }
        }
        Ok(None)
    }

    fn bug_at(&self, commit: &str) -> Result<Bug, EngineError> {
        self.bug_in(&code_at(self.project, commit)?)
    }
}
