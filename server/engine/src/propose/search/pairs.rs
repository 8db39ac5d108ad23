//! Two edits that only work together. The first takes a failing test further, and the second is looked for with the
//! first in place.

use redgreen_core::{Edit, TestError, TestId, TestResult, apply_edits};
use redgreen_repair::{Candidate, Facts};
use redgreen_runners::{TrialOutcome, TrialReply, Watch};

use super::hunt::Pending;
use super::steps::{Steps, watch_at};
use crate::error::EngineError;
use crate::locate::Site;
use crate::project::delta_debug::line_after;
use crate::trial::{Attempt, patience};

/// How far back a miss goes before it is looked at again, to see where the test then stops.
const SECOND_LOOK: f64 = 0.05;
/// For each group: how many misses get that look, and how many first edits are built on.
const MAX_LOOKS: usize = 200;
const MAX_FIRSTS: usize = 3;
/// For each first edit.
const MAX_STATEMENTS: usize = 16;
const MAX_PAIRS: usize = 500;
/// How much likelier a second edit is if it does to other code what the first does.
const ALIKE: f64 = 8.0;
/// A shorter value, such as `false`, may be in the message of any check.
const TELLING: usize = 6;

impl Steps<'_, '_> {
    /// Keeps a miss that has changed how the test fails, if the test may have got further with it.
    pub fn note_change(&mut self, hunt: usize, index: usize, pending: &Pending, reply: &TrialReply) {
        let is_single = pending.parts.is_none() && !pending.candidate.silences;
        if is_single && self.may_be_further(self.failures(hunt)[0], reply) {
            let later = Pending { priority: pending.priority * SECOND_LOOK, is_lead_in: true, ..pending.clone() };
            self.with(hunt, |hunt| hunt.requeue(index, later));
        }
    }

    /// Builds on such a miss if the test gets further with it.
    pub fn follow(&mut self, hunt: usize, index: usize, pending: Pending) -> Result<(), EngineError> {
        let (first, site) = (self.failures(hunt)[0], self.with(hunt, |hunt| hunt.group.sites[index].clone()));
        let is_wanted = self.with(hunt, |hunt| {
            hunt.looks += 1;
            hunt.looks <= MAX_LOOKS && hunt.firsts < MAX_FIRSTS
        });
        let Some(before) = first.error.as_ref().filter(|_| is_wanted) else { return Ok(()) };
        let Some(after) = self.error_with(&site, &pending, &first.id)? else { return Ok(()) };
        let file = first.id.file();
        let is_further =
            !before.lines_in(&file).is_empty() && after.lines_in(&file).first() > before.lines_in(&file).first();
        if is_further && self.guard(hunt, &site, &pending.candidate.edits, pending.speed)?.holds() {
            let text =
                format!("the change \u{201c}{}\u{201d} takes the test to a later failure", pending.candidate.title);
            self.with(hunt, |hunt| hunt.group.sites[index].supported(crate::locate::Support::NearMiss, text));
            return self.complete(hunt, index, &pending, &first.id);
        }
        Ok(())
    }

    /// Queues a first edit together with each edit of its function that might also turn `test` green.
    pub fn complete(&mut self, hunt: usize, index: usize, first: &Pending, test: &TestId) -> Result<(), EngineError> {
        let site = self.with(hunt, |hunt| hunt.group.sites[index].clone());
        let has_room = first.parts.is_none() && self.with(hunt, |hunt| hunt.firsts < MAX_FIRSTS);
        let Some(error) = has_room.then(|| self.error_with(&site, first, test)).transpose()?.flatten() else {
            return Ok(());
        };
        self.with(hunt, |hunt| hunt.firsts += 1);
        let (source, edits) = (&*site.source, &first.candidate.edits);
        let lines = lines_around(&site);
        let moved = |line: u32| line_after(source.text(), edits, source.text().line_range(line).start);
        let watch: Vec<Watch> =
            lines.iter().map(|&line| Watch { line: moved(line), ..watch_at(source, line) }).collect();
        let timeout = patience(&self.shared.run.results[test]);
        let visits =
            self.attempt(Some((&site, edits)), std::slice::from_ref(test), first.speed, timeout, &watch)?.visits;

        let (awaited, mut error) = (self.awaited(test, &error), error);
        for frame in error.frames.iter_mut().filter(|frame| frame.file == *source.path()) {
            frame.line = lines.iter().copied().find(|&line| moved(line) == frame.line).unwrap_or(0);
        }
        let mut pairs: Vec<Pending> = Vec::new();
        for &line in &lines {
            let visits: Vec<_> = visits.iter().filter(|visit| visit.line == moved(line)).cloned().collect();
            let facts = Facts::new(std::slice::from_ref(&error), &visits, self.shared.vocabulary);
            let facts = Facts { expected_error: awaited.as_ref(), ..facts };
            let seconds = (!visits.is_empty()).then(|| redgreen_repair::propose(source, line, &facts).candidates);
            pairs.extend(seconds.into_iter().flatten().filter_map(|second| pair(&site, first, second)));
        }
        pairs.sort_by(|a, b| b.cmp(a));
        self.with(hunt, |hunt| pairs.into_iter().take(MAX_PAIRS).for_each(|pair| _ = hunt.offer(index, pair)));
        Ok(())
    }

    /// Whether a pair's second edit turns the test green by itself, so that the first is not needed.
    pub fn is_padded(&mut self, hunt: usize, site: &Site, pending: &Pending) -> Result<bool, EngineError> {
        let Some(own) = pending.parts else { return Ok(false) };
        let (failures, second) = (self.failures(hunt), &pending.candidate.edits[own..]);
        let cases = failures.iter().filter(|test| test.id.family() == failures[0].id.family());
        let ids: Vec<TestId> = cases.map(|test| test.id.clone()).collect();
        let reply = self.attempt(Some((site, second)), &ids, pending.speed, patience(failures[0]), &[])?;
        Ok(reply.outcome == TrialOutcome::Passed)
    }

    fn error_with(&mut self, site: &Site, pending: &Pending, test: &TestId) -> Result<Option<TestError>, EngineError> {
        let attempt = Attempt {
            change: Some((&site.source, &pending.candidate.edits)),
            tests: std::slice::from_ref(test),
            speed: pending.speed,
            timeout: self.shared.run.results.get(test).map_or_else(Default::default, patience),
            watch: &[],
        };
        let error = self.lane.examine(attempt, None, self.cancel)?.and_then(|examined| examined.error);
        Ok(error.filter(|error| error.kind != TestError::TIMEOUT))
    }

    /// Whether the test has a statement after the one at which it fails, and a miss may have failed there.
    fn may_be_further(&self, test: &TestResult, reply: &TrialReply) -> bool {
        let (Some(error), Some(source)) = (&test.error, self.lane.tree.source(&test.id.file())) else { return false };
        let rest = error.lines_in(source.path()).first().and_then(|&line| {
            let statement = source.statement_node(line)?;
            let last = statement.enclosing(redgreen_syntax::Kind::Function)?.body()?.parts().last()?;
            source.text().as_str().get(statement.end()..last.end()).filter(|rest| !rest.is_empty())
        });
        rest.is_some_and(|rest| !is_same_check(error, reply, rest))
    }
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
    let body = site.function.iter().flat_map(|function| function.body_lines.clone());
    let starts =
        |line: &u32| site.source.statement_node(*line).is_some_and(|it| it.line() == *line && !it.is_docstring());
    let mut lines: Vec<u32> = body.filter(starts).collect();
    lines.sort_by_key(|line| line.abs_diff(site.line()));
    lines.truncate(MAX_STATEMENTS);
    lines
}

fn pair(site: &Site, first: &Pending, second: Candidate) -> Option<Pending> {
    let one = &first.candidate;
    let edits: Vec<Edit> = [&one.edits[..], &second.edits].concat();
    (!second.silences && second.edits != one.edits).then_some(())?;
    apply_edits(site.source.text().as_str(), &edits)?;
    let alike = if second.operator == one.operator { ALIKE } else { 1.0 };
    let (head, tail) = second.title.split_at(second.title.chars().next().map_or(0, char::len_utf8));
    let candidate = Candidate {
        edits,
        operator: one.operator,
        title: format!("{}, and {}{tail}", one.title, head.to_lowercase()),
        // The first edit has passed a part of the test by itself, which speaks for it.
        likelihood: (one.likelihood.sqrt() * second.likelihood * alike).min(one.likelihood),
        silences: false,
        adds: one.adds.max(second.adds),
        is_pair: true,
    };
    Some(Pending { parts: Some(one.edits.len()), ..Pending::new(candidate, first.speed, 1.0) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_miss_gets_no_second_look_if_it_still_asks_for_the_same_value() {
        let is_same = |expected: &str, message: &str, rest: &str| {
            let error = TestError { expected: Some(expected.into()), ..TestError::new("AssertionError", "") };
            let (kind, message) = (Some(error.kind.clone()), Some(message.into()));
            let reply = TrialReply { outcome: TrialOutcome::Failed, test: None, kind, message, visits: Vec::new() };
            is_same_check(&error, &reply, rest)
        };
        assert!(is_same("'net price'", "Expected: \"net price\"", "check(tax, 4)"));
        assert!(!is_same("'net price'", "Expected: 4", "check(tax, 4)"));
        assert!(!is_same("'net price'", "Expected: \"net price\"", "check(other, 'net price')"));
        assert!(!is_same("false", "Expected: false", "refute(other)"));
    }
}
