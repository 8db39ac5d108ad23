//! Two edits that only work together. The first takes a failing test further, and the second is looked for with the
//! first in place.

use redgreen_core::words::lower_first;
use redgreen_core::{Edit, TestError, TestId, TestResult, Visit, apply_edits};
use redgreen_repair::{Candidate, Facts};
use redgreen_runners::{TrialOutcome, TrialReply, Watch};
use redgreen_syntax::{Kind, Source};

use super::open::watch_at;
use super::queue::Queued;
use super::searcher::Searcher;
use crate::error::EngineError;
use crate::locate::{Site, Support};
use crate::project::delta_debug::line_after;
use crate::trial::{Attempt, limits};

/// How far back a miss goes before it is looked at again, to see where the test then stops.
const SECOND_LOOK_FACTOR: f64 = 0.05;
/// For each group: how many misses get that look, and how many first edits are built on.
const MAX_SECOND_LOOKS: usize = 200;
const MAX_FIRST_HALVES: usize = 3;
/// For each first edit.
const MAX_STATEMENTS: usize = 16;
const MAX_PAIRS: usize = 500;
/// How much likelier a second edit is if it does to other code what the first does.
const ALIKE_FACTOR: f64 = 8.0;
/// A shorter value, such as `false`, may be in the message of any check.
const TELLING: usize = 6;

impl Searcher<'_, '_> {
    /// Keeps a miss that has changed how the test fails, if the test may have got further with it.
    pub fn note_changed_failure(&mut self, group: usize, index: usize, queued: &Queued, reply: &TrialReply) {
        let is_single = queued.first_half.is_none() && !queued.candidate.silences;
        if is_single && self.may_be_further(self.first_failure(group), reply) {
            let priority = queued.priority * SECOND_LOOK_FACTOR;
            self.group(group).requeue(index, Queued { priority, may_start_pair: true, ..queued.clone() });
        }
    }

    /// Builds on such a miss if the test gets further with it.
    pub fn look_again(&mut self, group: usize, index: usize, queued: Queued) -> Result<(), EngineError> {
        {
            let mut search = self.group(group);
            search.second_looks += 1;
            if search.second_looks > MAX_SECOND_LOOKS || search.first_halves >= MAX_FIRST_HALVES {
                return Ok(());
            }
        }
        let first = self.first_failure(group);
        let site = self.site(group, index);
        let Some(before) = &first.error else { return Ok(()) };
        let Some(after) = self.error_with(&site, &queued, first)? else { return Ok(()) };
        let file = first.id.file();
        let stopped_at = before.lines_in(&file).first().copied();
        let is_further = stopped_at.is_some() && after.lines_in(&file).first().copied() > stopped_at;
        if !is_further || !self.try_guards(group, &site, &queued.candidate.edits, queued.mode)?.holds() {
            return Ok(());
        }
        let text = format!("the change \u{201c}{}\u{201d} takes the test to a later failure", queued.candidate.title);
        self.group(group).group.sites[index].supported(Support::NearMiss, text);
        self.enqueue_pairs(group, index, &queued, first)
    }

    /// Queues a first edit together with each edit of its function that might also turn `test` green.
    pub fn enqueue_pairs(
        &mut self,
        group: usize,
        index: usize,
        first: &Queued,
        test: &TestResult,
    ) -> Result<(), EngineError> {
        if first.first_half.is_some() || self.group(group).first_halves >= MAX_FIRST_HALVES {
            return Ok(());
        }
        let site = self.site(group, index);
        let Some(mut error) = self.error_with(&site, first, test)? else { return Ok(()) };
        self.group(group).first_halves += 1;

        let source = &*site.source;
        let edits = &first.candidate.edits;
        let lines = lines_around(&site);
        let moved = |line: u32| line_after(source.text(), edits, source.text().line_range(line).start);
        let watch: Vec<Watch> =
            lines.iter().map(|&line| Watch { line: moved(line), ..watch_at(source, line) }).collect();
        let attempt = Attempt { watch: &watch, ..attempt_with(&site, first, test) };
        let all_visits = self.runner.attempt(attempt, self.cancel)?.visits;

        let expected_error = self.expected_error(&test.id, &error);
        for frame in error.frames.iter_mut().filter(|frame| frame.file == *source.path()) {
            frame.line = lines.iter().copied().find(|&line| moved(line) == frame.line).unwrap_or(0);
        }
        let mut pairs: Vec<Queued> = Vec::new();
        for &line in &lines {
            let visits: Vec<Visit> = all_visits.iter().filter(|visit| visit.line == moved(line)).cloned().collect();
            if visits.is_empty() {
                continue;
            }
            let facts = Facts {
                expected_error: expected_error.as_ref(),
                ..Facts::new(std::slice::from_ref(&error), &visits, self.shared.vocabulary)
            };
            for second in redgreen_repair::propose(source, line, &facts).candidates {
                pairs.extend(pair(source, first, second));
            }
        }
        pairs.sort_by(|a, b| b.cmp(a));
        let mut search = self.group(group);
        for pair in pairs.into_iter().take(MAX_PAIRS) {
            search.enqueue(index, pair);
        }
        Ok(())
    }

    /// Whether a pair's second edit turns the test green by itself, so that the first is not needed.
    pub fn has_needless_half(&mut self, group: usize, site: &Site, queued: &Queued) -> Result<bool, EngineError> {
        let Some(first_half) = queued.first_half else { return Ok(false) };
        let failures = self.failures(group);
        let cases = failures.iter().filter(|test| test.id.family() == failures[0].id.family());
        let ids: Vec<TestId> = cases.map(|test| test.id.clone()).collect();
        let second = &queued.candidate.edits[first_half..];
        let reply = self.try_edits(site, second, &ids, queued.mode, limits::ample([failures[0]]))?;
        Ok(reply.outcome == TrialOutcome::Passed)
    }

    fn error_with(
        &mut self,
        site: &Site,
        queued: &Queued,
        test: &TestResult,
    ) -> Result<Option<TestError>, EngineError> {
        let examined = self.runner.examine(attempt_with(site, queued, test), self.cancel)?;
        Ok(examined.and_then(|examined| examined.error).filter(|error| error.kind != TestError::TIMEOUT))
    }

    /// Whether the test has a statement after the one at which it fails, and a miss may have failed there.
    fn may_be_further(&self, test: &TestResult, reply: &TrialReply) -> bool {
        let Some(error) = &test.error else { return false };
        let Some(source) = self.runner.tree.source(&test.id.file()) else { return false };
        rest_of_test(&source, error).is_some_and(|rest| !is_same_check(error, reply, rest))
    }
}

fn attempt_with<'a>(site: &'a Site, queued: &'a Queued, test: &'a TestResult) -> Attempt<'a> {
    Attempt {
        change: Some((&site.source, &queued.candidate.edits)),
        tests: std::slice::from_ref(&test.id),
        mode: queued.mode,
        timeout: limits::ample([test]),
        watch: &[],
    }
}

/// The text of a test after the statement at which it fails, if there is any.
fn rest_of_test<'s>(source: &'s Source, error: &TestError) -> Option<&'s str> {
    let statement = source.statement_node(*error.lines_in(source.path()).first()?)?;
    let last = statement.enclosing(Kind::Function)?.body()?.parts().last()?;
    source.text().as_str().get(statement.end()..last.end()).filter(|rest| !rest.is_empty())
}

/// Whether a miss still asks for the value that the test expected, which the `rest` of the test does not name.
fn is_same_check(error: &TestError, reply: &TrialReply, rest: &str) -> bool {
    let expected = error.expected.as_deref().unwrap_or_default().trim_matches(['"', '\'']);
    // A test may spell a list, or a text with escapes, in another way than a message does.
    let is_telling = expected.len() >= TELLING && expected.chars().all(|it| it.is_alphanumeric() || " .".contains(it));
    is_telling
        && reply.kind.as_ref() == Some(&error.kind)
        && reply.message.as_ref().is_some_and(|message| message.contains(expected))
        && !rest.contains(expected)
}

/// The statements of the site's function, the nearest first.
fn lines_around(site: &Site) -> Vec<u32> {
    let Some(function) = &site.function else { return Vec::new() };
    let mut lines = Vec::new();
    for line in function.body_lines.clone() {
        if site.source.statement_node(line).is_some_and(|node| node.line() == line && !node.is_docstring()) {
            lines.push(line);
        }
    }
    lines.sort_by_key(|line| line.abs_diff(site.line()));
    lines.truncate(MAX_STATEMENTS);
    lines
}

fn pair(source: &Source, queued: &Queued, second: Candidate) -> Option<Queued> {
    let first = &queued.candidate;
    if second.silences || second.edits == first.edits {
        return None;
    }
    let edits: Vec<Edit> = [&first.edits[..], &second.edits].concat();
    apply_edits(source.text().as_str(), &edits)?;
    let alike = if second.operator == first.operator { ALIKE_FACTOR } else { 1.0 };
    let candidate = Candidate {
        edits,
        operator: first.operator,
        title: format!("{}, and {}", first.title, lower_first(&second.title)),
        // The first edit has passed a part of the test by itself, which speaks for it.
        likelihood: (first.likelihood.sqrt() * second.likelihood * alike).min(first.likelihood),
        silences: false,
        adds: first.adds.max(second.adds),
        is_pair: true,
    };
    Some(Queued { first_half: Some(first.edits.len()), ..Queued::new(candidate, queued.mode, 1.0) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_miss_gets_no_second_look_if_it_still_asks_for_the_same_value() {
        let is_same = |expected: &str, message: &str, rest: &str| {
            let error = TestError { expected: Some(expected.into()), ..TestError::new("AssertionError", "") };
            let kind = Some(error.kind.clone());
            let message = Some(message.into());
            let reply = TrialReply { outcome: TrialOutcome::Failed, test: None, kind, message, visits: Vec::new() };
            is_same_check(&error, &reply, rest)
        };
        assert!(is_same("'net price'", "Expected: \"net price\"", "check(tax, 4)"));
        assert!(!is_same("'net price'", "Expected: 4", "check(tax, 4)"));
        assert!(!is_same("'net price'", "Expected: \"net price\"", "check(other, 'net price')"));
        assert!(!is_same("false", "Expected: false", "refute(other)"));
    }
}
