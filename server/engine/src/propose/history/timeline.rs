//! Finds the last state in which a failing test passed, and the next one, in which it did not.
//!
//! Invariants: a state is a patch of the project's tree, so nothing is checked out; it is called green only after a run;
//! and the runs grow with the logarithm of the commits.

use std::collections::HashMap;

use redgreen_core::words::{brief, count, occurrences};
use redgreen_core::{Commit, FileChange, Patch, RelPath, SourceText, TestId, digest};
use redgreen_runners::Role;
use redgreen_syntax::Language;
use tracing::debug;

use super::runner::{StateRunner, TestState};
use crate::error::EngineError;
use crate::project::git::Revision;
use crate::project::{git, green_state};
use crate::store::GreenState;

/// One bisection gives up on a stretch of commits after this many that cannot be tested.
const MAX_UNKNOWN: usize = 5;
/// How deep merges of merges are followed.
const MAX_MERGES: usize = 3;

/// A green and a red state, as close together as they could be shown to be.
#[derive(Clone)]
pub(super) struct Boundary {
    /// Each leads from the project's tree back to its state.
    pub green: Patch,
    pub red: Patch,
    /// Names the green state: "commit 1a2b3c4".
    pub since: String,
    /// The commits that lead from one to the other, oldest first. Several if some could not be run, or not in time.
    commits: Vec<Revision>,
    /// The red state is the project's tree, and no commit has been seen to be red.
    ends_uncommitted: bool,
    /// The tests that pass in the green state, and fail now.
    pub tests: Vec<TestId>,
}

impl Boundary {
    /// The commit that broke the tests, if that is known: they fail there, and pass on its parent.
    pub fn commit(&self) -> Option<&Commit> {
        match &self.commits[..] {
            [only] if !self.ends_uncommitted => Some(&only.commit),
            _ => None,
        }
    }

    /// Where the breaking change was made, as far as the runs show: "in commit 1a2b3c4 “Round prices”".
    pub fn source(&self) -> String {
        match (self.commit(), &self.commits[..]) {
            (Some(commit), _) => format!("in {}", describe(commit)),
            (None, [first, .., last]) if !self.ends_uncommitted => {
                let first = first.commit.short();
                let last = last.commit.short();
                format!("in one of the {} commits from {first} to {last}", self.commits.len())
            }
            (None, _) => format!("made since {}", self.since),
        }
    }
}

/// What looking back has shown.
pub(super) enum Lookback {
    Found(Boundary),
    /// Says what was tried.
    NeverGreen(String),
    NothingTried,
}

/// Tests the states of one search, and runs no two that differ only in files that do not matter.
struct StateCache<'a> {
    runner: &'a StateRunner<'a>,
    tests: &'a [TestId],
    before_run: &'a dyn Fn(bool),
    known: HashMap<String, TestState>,
}

impl StateCache<'_> {
    fn test(&mut self, back: &Patch, had_test: bool) -> Result<TestState, EngineError> {
        let files: Vec<_> = back.files().filter(|(file, _)| self.runner.matters(file)).collect();
        let name = state_name(&files);
        if let Some(&state) = self.known.get(&name) {
            return Ok(state);
        }
        let has_code = files.iter().any(|(file, _)| self.runner.coordinator.project.suite.role(file) != Role::Test);
        (self.before_run)(had_test && has_code);
        let state = if self.runner.is_out_of_budget() {
            TestState::Unknown
        } else {
            self.runner.test_state(back, self.tests)?
        };
        debug!(?state, files = files.len(), had_test, "tried an earlier state");
        self.known.insert(name, state);
        Ok(state)
    }
}

fn state_name(files: &[(&RelPath, &FileChange)]) -> String {
    let contents: Vec<_> = files.iter().map(|(file, change)| (file, change.after.as_ref().map(digest))).collect();
    digest(format!("{contents:?}"))
}

pub(super) struct Timeline<'a> {
    runner: &'a StateRunner<'a>,
    /// From HEAD back, along first parents.
    pub commits: Vec<Revision>,
    pub to_head: Patch,
    /// The last green state that was seen while editing, and the way back to it.
    seen: Option<(GreenState, Patch)>,
}

/// "commit 1a2b3c4 “Round prices”".
pub(crate) fn describe(commit: &Commit) -> String {
    format!("commit {} \u{201c}{}\u{201d}", commit.short(), brief(&commit.subject, 72))
}

impl<'a> Timeline<'a> {
    pub fn read(runner: &'a StateRunner<'a>) -> Result<Timeline<'a>, EngineError> {
        let project = runner.coordinator.project;
        let commits = git::log(project, &["HEAD"]).unwrap_or_default();
        let to_head = commits.first().map(|head| git::changes_since(project, &head.commit.id)).transpose()?;
        let seen = green_state::recall(project).unwrap_or_default();
        Ok(Timeline { runner, commits, to_head: to_head.unwrap_or_default().reversed(), seen })
    }

    /// The state at a commit; `None` if it cannot be read, or has none of the code that the tests run.
    pub fn state(&self, revision: &Revision, tests: &[TestId]) -> Option<Patch> {
        let project = self.runner.coordinator.project;
        let baseline = self.runner.coordinator.baseline;
        let older = git::files_at(project, &revision.commit.id, &self.commits.first()?.commit.id).ok()?;
        let kept = self.to_head.files().map(|(file, change)| (file.clone(), change.clone()));
        let back: Patch = kept.chain(older).collect();
        let is_there = |file: &RelPath| back.get(file).is_none_or(|change| change.after.is_some());
        let ran = tests.iter().flat_map(|id| baseline.results[id].coverage.files().map(|(file, _)| file));
        let mut ran = ran.filter(|file| project.suite.role(file) == Role::Source).peekable();
        let is_moved = || back.files().any(|(_, change)| change.before.is_none());
        if ran.peek().is_some() && !ran.any(is_there) && !is_moved() {
            return None;
        }
        Some(self.with_newer_files(back, tests))
    }

    /// Leaves newer files that nothing uses in place, and today's tests too if the state has not got these yet.
    fn with_newer_files(&self, back: Patch, tests: &[TestId]) -> Patch {
        let project = self.runner.coordinator.project;
        let had_test = self.has_any_test(&back, tests);
        let stays = |file: &RelPath, change: &FileChange| {
            let role = project.suite.role(file);
            let is_used = self.runner.coordinator.baseline.loaded.contains(file)
                || role == Role::Settings
                || (Language::of(file).is_some() && self.runner.matters(file));
            (change.after.is_none() && !is_used) || (!had_test && role != Role::Source)
        };
        back.only(|file, change| !stays(file, change))
    }

    fn has_any_test(&self, back: &Patch, tests: &[TestId]) -> bool {
        tests.iter().any(|id| {
            back.get(&id.file()).is_none_or(|change| {
                change.after.is_some()
                    && (has_name_of(&change.text_after(), id) || !has_name_of(&change.text_before(), id))
            })
        })
    }

    /// How many of the latest commits have one of these tests.
    fn age(&self, tests: &[TestId]) -> usize {
        let project = self.runner.coordinator.project;
        let some = &tests[..tests.len().min(4)];
        let has = |revision: &Revision, id: &TestId| {
            let file = id.file();
            let now = project.tree.read(&id.file());
            let then = now.as_ref().and_then(|_| git::file_at(project, &revision.commit.id, &file));
            now.is_none()
                || self.has_any_test(&Patch::from_iter([(file, FileChange::new(now, then))]), std::slice::from_ref(id))
        };
        self.commits.partition_point(|revision| some.iter().any(|id| has(revision, id)))
    }

    /// Looks back in growing steps. `before_run` is told whether the next state is a likely one: it had the test, and
    /// other code.
    pub fn search(&self, tests: &[TestId], before_run: &dyn Fn(bool)) -> Result<Lookback, EngineError> {
        let runner = self.runner;
        let known = HashMap::from([(state_name(&[]), TestState::Red)]);
        let mut states = StateCache { runner, tests, before_run, known };
        let head = self.commits.first().map(|head| &head.commit.id);
        // What was seen under another commit may be older than HEAD, or of another branch, and names no commit.
        let is_seen_under_head = self.seen.as_ref().is_some_and(|(green, _)| green.head.as_ref() == head);
        if is_seen_under_head && let Some(boundary) = self.try_seen_state(&mut states)? {
            return Ok(Lookback::Found(boundary));
        }

        let age = self.age(tests);
        let runs_before = runner.runs();
        let mut red = None;
        let mut oldest = None;
        let mut unknown = 0;
        for index in steps(age, self.commits.len()) {
            if runner.is_out_of_budget() || (index >= age && unknown >= 2) {
                break;
            }
            let Some(back) = self.state(&self.commits[index], tests) else { continue };
            match states.test(&back, index < age)? {
                TestState::Green => {
                    let focus = &self.passing(&back, tests)?[..1];
                    let mut boundary = self.bisect(&self.commits, red, index, focus, MAX_MERGES)?;
                    boundary.tests = self.passing(&boundary.green, tests)?;
                    return Ok(Lookback::Found(boundary));
                }
                TestState::Red => {
                    red = Some(index);
                    unknown = 0;
                }
                TestState::Unknown => unknown += 1,
            }
            oldest = Some(index);
        }
        if !is_seen_under_head && let Some(boundary) = self.try_seen_state(&mut states)? {
            return Ok(Lookback::Found(boundary));
        }
        let Some(oldest) = oldest else { return Ok(Lookback::NothingTried) };
        Ok(self.never_green(oldest, runner.runs() - runs_before))
    }

    fn try_seen_state(&self, states: &mut StateCache) -> Result<Option<Boundary>, EngineError> {
        let tests = states.tests;
        let Some((seen, back)) = &self.seen else { return Ok(None) };
        if tests.iter().all(|id| seen.red.contains(id)) {
            return Ok(None);
        }
        let green = self.with_newer_files(back.clone(), tests);
        if states.test(&green, self.has_any_test(back, tests))? != TestState::Green {
            return Ok(None);
        }
        Ok(Some(Boundary {
            tests: self.passing(&green, tests)?,
            green,
            red: Patch::default(),
            since: "the last green run".to_owned(),
            commits: Vec::new(),
            ends_uncommitted: true,
        }))
    }

    /// `oldest` is the position of the last commit that was looked at.
    fn never_green(&self, oldest: usize, runs: usize) -> Lookback {
        let is_shallow = oldest + 1 == self.commits.len() && git::is_shallow(self.runner.coordinator.project);
        let tried = match runs {
            0 if !is_shallow => return Lookback::NothingTried,
            0 => "no earlier state has other code".to_owned(),
            runs => format!("the test passes on none of {} tried", count(runs, "earlier state")),
        };
        let end = if is_shallow {
            ", where this shallow clone ends; `git fetch --unshallow` brings the rest"
        } else if self.runner.is_out_of_budget() {
            ", when the time ran out"
        } else {
            ""
        };
        Lookback::NeverGreen(format!("{tried}, back to commit {}{end}", self.commits[oldest].commit.short()))
    }

    fn passing(&self, back: &Patch, tests: &[TestId]) -> Result<Vec<TestId>, EngineError> {
        let run = self.runner.run(back, &[])?;
        Ok(tests.iter().filter(|id| run.is_green(id)).cloned().collect())
    }

    /// `red` and `green` are positions in `line`, and `None` is the project's tree.
    fn bisect(
        &self,
        line: &[Revision],
        mut red: Option<usize>,
        mut green: usize,
        focus: &[TestId],
        merges: usize,
    ) -> Result<Boundary, EngineError> {
        let test_state = |revision| {
            self.state(revision, focus).map_or(Ok(TestState::Unknown), |it| self.runner.test_state(&it, focus))
        };
        let mut unknown: Vec<usize> = Vec::new();
        while unknown.len() < MAX_UNKNOWN && !self.runner.is_out_of_budget() {
            let first = red.map_or(0, |red| red + 1);
            // The middle of the longest untried stretch, as the neighbours of a broken commit tend to be broken too.
            let ends = || unknown.iter().map(|at| at + 1).chain([first, green + 1]);
            let room = |at: &usize| ends().map(|end| if end <= *at { at + 1 - end } else { end - 1 - at }).min();
            let Some(next) = (first..green).filter(|at| !unknown.contains(at)).max_by_key(room) else { break };
            match test_state(&line[next])? {
                TestState::Green => green = next,
                TestState::Red => red = Some(next),
                TestState::Unknown => unknown.push(next),
            }
        }
        let commits: Vec<Revision> = line[red.unwrap_or(0)..green].iter().rev().cloned().collect();
        if let [Revision { parents, .. }] = &commits[..]
            && let [own, other, ..] = &parents[..]
            && merges > 0
            && red.is_some()
        {
            let project = self.runner.coordinator.project;
            let mut branch = git::log(project, &[other, &format!("^{own}")])?;
            if let Some(fork) = branch.last().and_then(|first| first.parents.first()).cloned() {
                branch.extend(git::log(project, &["-1", &fork])?);
            }
            // If the branch passes too, the merge itself is at fault.
            if let [tip, .., fork] = &branch[..]
                && test_state(tip)? == TestState::Red
                && test_state(fork)? == TestState::Green
            {
                return self.bisect(&branch, Some(0), branch.len() - 1, focus, merges - 1);
            }
        }
        let state = |index: usize| self.state(&line[index], focus).unwrap_or_default();
        Ok(Boundary {
            green: state(green),
            red: red.map(state).unwrap_or_default(),
            since: format!("commit {}", line[green].commit.short()),
            commits,
            ends_uncommitted: red.is_none(),
            tests: focus.to_vec(),
        })
    }
}

/// The positions to try among `all` commits, of which `age` have the test. It is likeliest to have passed when written.
fn steps(age: usize, all: usize) -> Vec<usize> {
    let mut steps = Vec::new();
    for (from, to, factor) in [(0, age, 2), (age, all, 4)] {
        let mut stride = 1;
        while from + stride < to {
            steps.push(from + stride - 1);
            stride *= factor;
        }
        if from < to {
            steps.push(to - 1);
        }
    }
    steps
}

/// Whether a file's text has the test's own name, as a whole word.
fn has_name_of(text: &SourceText, id: &TestId) -> bool {
    let name = id.name().and_then(|_| id.family().rsplit("::").next()?.rsplit(" > ").next());
    name.is_none_or(|name| occurrences(name, text.as_str()) > 0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_steps_grow_and_stop_at_the_birth_of_the_test() {
        assert_eq!(super::steps(12, 100), [0, 1, 3, 7, 11, 12, 15, 27, 75, 99]);
        assert_eq!((super::steps(0, 1), super::steps(1, 1), super::steps(0, 0)), (vec![0], vec![0], vec![]));
    }
}
