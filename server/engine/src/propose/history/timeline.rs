//! Finds the last state in which a failing test passed, and the next one, in which it did not.
//!
//! Invariants: a state is a patch of the project's tree, so nothing is checked out; it is called green only after a run;
//! and the runs grow with the logarithm of the commits.

use std::collections::HashMap;

use redgreen_core::words::{brief, count, occurrences};
use redgreen_core::{Commit, FileChange, Patch, RelPath, SourceText, TestId, digest};
use redgreen_runners::Role;
use redgreen_syntax::Language;

use super::inquiry::{Colour, Inquiry};
use crate::error::EngineError;
use crate::project::git::Revision;
use crate::project::{git, green_state};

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
            (Some(commit), _) => format!("in {}", named(commit)),
            (None, [first, .., last]) if !self.ends_uncommitted => {
                let (first, last) = (first.commit.short(), last.commit.short());
                format!("in one of the {} commits from {first} to {last}", self.commits.len())
            }
            (None, _) => format!("made since {}", self.since),
        }
    }
}

pub(super) enum Found {
    Boundary(Boundary),
    /// No state was green. Says what was tried; `None` if nothing could be.
    Nothing(Option<String>),
}

pub(super) struct Timeline<'a> {
    inquiry: &'a Inquiry<'a>,
    /// From HEAD back, along first parents.
    pub commits: Vec<Revision>,
    pub to_head: Patch,
    seen: Option<(crate::store::GreenState, Patch)>,
}

/// "commit 1a2b3c4 “Round prices”".
pub(super) fn named(commit: &Commit) -> String {
    format!("commit {} \u{201c}{}\u{201d}", commit.short(), brief(&commit.subject, 72))
}

impl<'a> Timeline<'a> {
    pub fn read(inquiry: &'a Inquiry<'a>) -> Result<Timeline<'a>, EngineError> {
        let project = inquiry.coordinator.project;
        let commits = git::log(project, &["HEAD"]).unwrap_or_default();
        let to_head = commits.first().map(|head| git::changes_since(project, &head.commit.id)).transpose()?;
        let seen = green_state::recall(project).unwrap_or_default();
        Ok(Timeline { inquiry, commits, to_head: to_head.unwrap_or_default().reversed(), seen })
    }

    /// The state at a commit; `None` if it cannot be read, or has none of the code that the tests run.
    pub fn state(&self, revision: &Revision, tests: &[TestId]) -> Option<Patch> {
        let (project, baseline) = (self.inquiry.coordinator.project, self.inquiry.coordinator.baseline);
        let older = git::files_at(project, &revision.commit.id, &self.commits.first()?.commit.id).ok()?;
        let kept = self.to_head.files().map(|(file, change)| (file.clone(), change.clone()));
        let back: Patch = kept.chain(older).collect();
        let is_there = |file: &RelPath| back.get(file).is_none_or(|change| change.after.is_some());
        let ran = tests.iter().flat_map(|id| baseline.results[id].coverage.files().map(|(file, _)| file));
        let mut ran = ran.filter(|file| project.suite.role(file) == Role::Source).peekable();
        let is_moved = || back.files().any(|(_, change)| change.before.is_none());
        (ran.peek().is_none() || ran.any(is_there) || is_moved()).then(|| self.fitted(back, tests))
    }

    /// Leaves newer files that nothing uses in place, and today's tests too if the state has not got these yet.
    fn fitted(&self, back: Patch, tests: &[TestId]) -> Patch {
        let (project, is_born) = (self.inquiry.coordinator.project, self.has_any(&back, tests));
        let stays = |file: &RelPath, change: &FileChange| {
            let role = project.suite.role(file);
            let is_used = self.inquiry.coordinator.baseline.loaded.contains(file)
                || role == Role::Settings
                || (Language::of(file).is_some() && self.inquiry.matters(file));
            (change.after.is_none() && !is_used) || (!is_born && role != Role::Source)
        };
        back.only(|file, change| !stays(file, change))
    }

    fn has_any(&self, back: &Patch, tests: &[TestId]) -> bool {
        tests.iter().any(|id| {
            back.get(&id.file()).is_none_or(|change| {
                change.after.is_some() && (spells(&change.text_after(), id) || !spells(&change.text_before(), id))
            })
        })
    }

    /// How many of the latest commits have one of these tests.
    fn age(&self, tests: &[TestId]) -> usize {
        let (project, some) = (self.inquiry.coordinator.project, &tests[..tests.len().min(4)]);
        let has = |revision: &Revision, id: &TestId| {
            let (file, now) = (id.file(), project.tree.read(&id.file()));
            let then = now.as_ref().and_then(|_| git::file_at(project, &revision.commit.id, &file));
            now.is_none()
                || self.has_any(&Patch::from_iter([(file, FileChange::new(now, then))]), std::slice::from_ref(id))
        };
        self.commits.partition_point(|revision| some.iter().any(|id| has(revision, id)))
    }

    /// Names what a state changes of the files that matter, and says whether any of them is code under test.
    fn essence(&self, back: &Patch) -> (String, bool) {
        let files: Vec<_> = back.files().filter(|(file, _)| self.inquiry.matters(file)).collect();
        let has_code = files.iter().any(|(file, _)| self.inquiry.coordinator.project.suite.role(file) != Role::Test);
        let names: Vec<_> = files.iter().map(|(file, change)| (file, change.after.as_ref().map(digest))).collect();
        (digest(format!("{names:?}")), has_code)
    }

    /// Looks back in growing steps. `before_run` is told whether the next state is a likely one: it had the test, and
    /// other code.
    pub fn search(&self, tests: &[TestId], before_run: &dyn Fn(bool)) -> Result<Found, EngineError> {
        let inquiry = self.inquiry;
        let mut colours = HashMap::from([(self.essence(&Patch::default()).0, Colour::Red)]);
        let mut look = |back: &Patch, had_test: bool| {
            let (name, has_code) = self.essence(back);
            if !colours.contains_key(&name) {
                before_run(had_test && has_code);
                let colour = if inquiry.is_spent() { Colour::Unknown } else { inquiry.colour(back, tests)? };
                colours.insert(name.clone(), colour);
            }
            Ok::<_, EngineError>(colours[&name])
        };
        let head = self.commits.first().map(|head| &head.commit.id);
        let seen = self.seen.as_ref().filter(|(green, _)| tests.iter().any(|id| !green.red.contains(id)));
        // What was seen under another commit may be older than HEAD, or of another branch, and names no commit.
        let (early, late) =
            if seen.is_some_and(|(green, _)| green.head.as_ref() == head) { (seen, None) } else { (None, seen) };
        let look_at_seen =
            |seen: Option<&(_, Patch)>, look: &mut dyn FnMut(&Patch, bool) -> Result<Colour, EngineError>| {
                let Some((_, back)) = seen else { return Ok::<_, EngineError>(None) };
                let green = self.fitted(back.clone(), tests);
                if look(&green, self.has_any(back, tests))? != Colour::Green {
                    return Ok(None);
                }
                let (tests, since) = (self.passing(&green, tests)?, "the last green run".to_owned());
                Ok(Some(Found::Boundary(Boundary {
                    green,
                    red: Patch::default(),
                    since,
                    commits: Vec::new(),
                    ends_uncommitted: true,
                    tests,
                })))
            };
        if let Some(found) = look_at_seen(early, &mut look)? {
            return Ok(found);
        }

        let (age, runs) = (self.age(tests), inquiry.runs());
        let (mut red, mut oldest, mut unknown) = (None, None, 0);
        for index in steps(age, self.commits.len()) {
            if inquiry.is_spent() || (index >= age && unknown >= 2) {
                break;
            }
            let Some(back) = self.state(&self.commits[index], tests) else { continue };
            match look(&back, index < age)? {
                Colour::Green => {
                    let focus = &self.passing(&back, tests)?[..1];
                    let mut boundary = self.bisect(&self.commits, red, index, focus, MAX_MERGES)?;
                    boundary.tests = self.passing(&boundary.green, tests)?;
                    return Ok(Found::Boundary(boundary));
                }
                Colour::Red => (red, unknown) = (Some(index), 0),
                Colour::Unknown => unknown += 1,
            }
            oldest = Some(index);
        }
        if let Some(found) = look_at_seen(late, &mut look)? {
            return Ok(found);
        }
        let is_shallow =
            oldest.is_some_and(|index| index + 1 == self.commits.len()) && git::is_shallow(inquiry.coordinator.project);
        let tried = match inquiry.runs() - runs {
            0 => "no earlier state has other code".to_owned(),
            runs => format!("the test passes on none of {} tried", count(runs, "earlier state")),
        };
        Ok(Found::Nothing(oldest.filter(|_| is_shallow || inquiry.runs() > runs).map(|index| {
            let end = match (is_shallow, inquiry.is_spent()) {
                (true, _) => ", where this shallow clone ends; `git fetch --unshallow` brings the rest",
                (_, true) => ", when the time ran out",
                _ => "",
            };
            format!("{tried}, back to commit {}{end}", self.commits[index].commit.short())
        })))
    }

    fn passing(&self, back: &Patch, tests: &[TestId]) -> Result<Vec<TestId>, EngineError> {
        let run = self.inquiry.run(back, &[])?;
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
        let colour =
            |revision| self.state(revision, focus).map_or(Ok(Colour::Unknown), |it| self.inquiry.colour(&it, focus));
        let mut unknown: Vec<usize> = Vec::new();
        while unknown.len() < MAX_UNKNOWN && !self.inquiry.is_spent() {
            let first = red.map_or(0, |red| red + 1);
            // The middle of the longest untried stretch, as the neighbours of a broken commit tend to be broken too.
            let ends = || unknown.iter().map(|at| at + 1).chain([first, green + 1]);
            let room = |at: &usize| ends().map(|end| if end <= *at { at + 1 - end } else { end - 1 - at }).min();
            let Some(next) = (first..green).filter(|at| !unknown.contains(at)).max_by_key(room) else { break };
            match colour(&line[next])? {
                Colour::Green => green = next,
                Colour::Red => red = Some(next),
                Colour::Unknown => unknown.push(next),
            }
        }
        let commits: Vec<Revision> = line[red.unwrap_or(0)..green].iter().rev().cloned().collect();
        if let [Revision { parents, .. }] = &commits[..]
            && let [own, other, ..] = &parents[..]
            && merges > 0
            && red.is_some()
        {
            let project = self.inquiry.coordinator.project;
            let mut branch = git::log(project, &[other, &format!("^{own}")])?;
            let fork = branch.last().and_then(|first| first.parents.first()).map(|id| git::log(project, &["-1", id]));
            branch.extend(fork.transpose()?.into_iter().flatten());
            // If the branch passes too, the merge itself is at fault.
            if let [tip, .., fork] = &branch[..]
                && colour(tip)? == Colour::Red
                && colour(fork)? == Colour::Green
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
    let growing = |from: usize, to: usize, factor: usize| {
        let strides = std::iter::successors(Some(1), move |stride| Some(stride * factor));
        strides
            .map(move |stride| from + stride - 1)
            .take_while(move |at| at + 1 < to)
            .chain((from < to).then(|| to - 1))
    };
    growing(0, age, 2).chain(growing(age, all, 4)).collect()
}

/// Whether a file's text has the test's own name, as a whole word.
fn spells(text: &SourceText, id: &TestId) -> bool {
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
