//! Looks for rivals on purpose: small edits of a contender's new code that pass the tests too.

use std::ops::Range;

use redgreen_core::{Edit, RelPath, TestId, TestResult, common_ends};
use redgreen_repair::{Addition, Candidate, Facts};
use redgreen_runners::TrialOutcome;
use redgreen_syntax::Source;

use super::Challenge;
use super::contender::{Contender, Origin};
use super::doubts;
use crate::error::EngineError;
use crate::project::tree::parse;
use crate::trial::{Attempt, GuardMemory, TrialMode, limits, try_guards, within_time};

const MAX_TRIED: usize = 60;
const MAX_PASSING: usize = 6;
const MAX_LINES: usize = 4;
/// A mutant of this likelihood is as likely as the change that it is made from.
const TYPICAL_LIKELIHOOD: f64 = 0.05;

impl Challenge<'_, '_> {
    /// Those that are not among the `known` contenders. Only what the search has written is mutated: a model's code
    /// says what was meant, and its variants do not.
    pub(super) fn passing_mutants(
        &mut self,
        leader: &Contender,
        known: &[Contender],
    ) -> Result<Vec<Contender>, EngineError> {
        let tree = self.runner.tree;
        let mut found: Vec<Contender> = Vec::new();
        let Some(vocabulary) = self.vocabulary else { return Ok(found) };
        if !matches!(leader.origin, Origin::Search { .. }) || !self.is_warm() {
            return Ok(found);
        }
        let Some((file, change)) = leader.patch.files().next() else { return Ok(found) };
        let (Some(before), Some(after)) = (tree.source(file), parse(file, change.after.as_ref())) else {
            return Ok(found);
        };
        let guards = GuardMemory::default();
        for candidate in mutations(&before, &after, &Facts::new(&[], &[], vocabulary)) {
            let Some(text) = redgreen_core::apply_edits(after.text().as_str(), &candidate.edits) else { continue };
            let Some(patch) = tree.rewrite(file, &text) else { continue };
            let edits = patch.get(file).map(|change| change.edits()).unwrap_or_default();
            if edits.is_empty() || known.iter().any(|contender| contender.patch == patch) {
                continue;
            }
            if !self.passes(leader, &before, &edits, &guards)? {
                continue;
            }
            let title = format!("{}, and then {}", leader.title, redgreen_core::words::lower_first(&candidate.title));
            let score = leader.score * (candidate.likelihood / TYPICAL_LIKELIHOOD).min(1.0);
            let mut mutant = Contender { title, patch, origin: Origin::Mutant, score, ..leader.clone() };
            mutant.mended.extend(self.answers_given(leader, &before, &edits)?);
            mutant.doubts.extend(doubts::of_shape(tree, &mutant));
            mutant.doubts.extend(self.unseen_error(&mutant)?);
            found.push(mutant);
            if found.len() == MAX_PASSING {
                break;
            }
        }
        Ok(found)
    }

    /// The failing tests of answers that these edits turn green, and the leader does not.
    fn answers_given(
        &mut self,
        leader: &Contender,
        source: &Source,
        edits: &[Edit],
    ) -> Result<Vec<TestId>, EngineError> {
        let mut green = Vec::new();
        for test in self.answers.iter().flat_map(|answer| &answer.tests) {
            let Some(failure) = self.run.failure(test).filter(|_| !leader.mended.contains(test)) else { continue };
            if self.try_alone(failure, source, edits)? == TrialOutcome::Passed {
                green.push(test.clone());
            }
        }
        Ok(green)
    }

    /// Runs one test with these edits, and gives it ample time.
    pub(super) fn try_alone(
        &mut self,
        test: &TestResult,
        source: &Source,
        edits: &[Edit],
    ) -> Result<TrialOutcome, EngineError> {
        let attempt = Attempt {
            change: Some((source, edits)),
            tests: std::slice::from_ref(&test.id),
            mode: self.mode,
            timeout: limits::ample([test]),
            watch: &[],
        };
        Ok(self.runner.attempt(attempt, self.cancel)?.outcome)
    }

    fn is_warm(&self) -> bool {
        self.mode != TrialMode::Cold && self.runner.fault.is_none()
    }

    /// Whether these edits mend what the leader does, and break no test of its file that was tried.
    fn passes(
        &mut self,
        leader: &Contender,
        source: &Source,
        edits: &[Edit],
        guards: &GuardMemory,
    ) -> Result<bool, EngineError> {
        let mended = self.results(&leader.mended);
        let mended = within_time(&mended);
        let tests: Vec<TestId> = mended.iter().map(|test| test.id.clone()).collect();
        let slowest = mended.iter().map(|test| limits::known_seconds(test)).fold(0.0, f64::max);
        let timeout = limits::timeout(limits::BRIEF, slowest);
        let attempt = Attempt { change: Some((source, edits)), tests: &tests, mode: self.mode, timeout, watch: &[] };
        if self.runner.attempt(attempt, self.cancel)?.outcome != TrialOutcome::Passed {
            return Ok(false);
        }
        let line = source.text().line_of(edits[0].range.start);
        let lines = source.function_at(line).map_or(1..=u32::MAX, |function| function.lines);
        let file: &RelPath = source.path();
        let is_reached = |test: &TestResult| test.coverage.touches(file, *lines.start(), *lines.end());
        let result =
            try_guards(self.runner, (source, edits), self.mode, self.passing, &is_reached, guards, self.cancel)?;
        Ok(result.holds())
    }
}

/// The likeliest edits that only replace something in the new code.
fn mutations(before: &Source, after: &Source, facts: &Facts) -> Vec<Candidate> {
    let new_code = whole_tokens(after, differing_part(before.text().as_str(), after.text().as_str()));
    let text = after.text();
    let lines = after.one_line_each(text.line_of(new_code.start)..=text.line_of(new_code.end));
    let mut mutations = Vec::new();
    for line in lines.into_iter().take(MAX_LINES) {
        for candidate in redgreen_repair::propose(after, line, facts).candidates {
            let Some(mutated) = redgreen_core::apply_edits(text.as_str(), &candidate.edits) else { continue };
            let edited = differing_part(&mutated, text.as_str());
            let is_within = !edited.is_empty() && new_code.start <= edited.start && edited.end <= new_code.end;
            if is_within && !candidate.silences && candidate.adds == Addition::Nothing {
                mutations.push(candidate);
            }
        }
    }
    mutations.sort_by(|a, b| b.likelihood.total_cmp(&a.likelihood));
    mutations.truncate(MAX_TRIED);
    mutations
}

/// Widens a range to the tokens that it cuts through.
fn whole_tokens(source: &Source, mut range: Range<usize>) -> Range<usize> {
    for token in source.root().walk_within(range.clone()).filter(|node| node.is_leaf()) {
        range = range.start.min(token.start())..range.end.max(token.end());
    }
    range
}

/// The bytes of `new` between the start and the end that it shares with `old`.
fn differing_part(old: &str, new: &str) -> Range<usize> {
    let (start, end) = common_ends(old.as_bytes(), new.as_bytes());
    start..new.len() - end
}
