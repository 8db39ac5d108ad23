//! A statement that may be at fault, and what is known of it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use redgreen_core::{Evidence, EvidenceKind, RelPath, TestId, TestResult};
use redgreen_syntax::{Function, Source, StatementKind};

/// A statement that a failing test depends on.
#[derive(Clone)]
pub(crate) struct Site {
    pub source: Arc<Source>,
    pub lines: RangeInclusive<u32>,
    pub kind: StatementKind,
    pub function: Option<Function>,
    /// A failing test ran this very statement.
    pub ran: bool,
    /// It also took effect while modules were loading, so swapping a function does not try all of a change.
    pub at_load: bool,
    /// From 0 to 1, by the first run alone.
    pub score: f64,
    /// That, with what speaks for its function as a whole. Suspects are listed by it.
    pub(super) shown_score: f64,
    /// The share of the way to 1 that other investigators have taken the score.
    pub(super) lift: f64,
    /// What experiments and trials have added to that.
    pub support: Support,
    pub evidence: Vec<Evidence>,
}

/// The strongest thing that changing a statement has shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Support {
    #[default]
    Nothing,
    /// A change turns the test green, but breaks another.
    NearMiss,
    /// Forcing or skipping it turns the test green and breaks no other.
    Experiment,
    /// A change that could be the fix does so.
    Survivor,
    /// That change passed the proof.
    Proven,
}

impl Site {
    /// For a line that coverage has not brought up.
    pub(super) fn not_covered(source: &Arc<Source>, line: u32) -> Site {
        Site {
            source: source.clone(),
            lines: line..=line,
            kind: source.statement_at(line).map_or(StatementKind::Other, |statement| statement.kind),
            function: source.function_at(line),
            ran: false,
            at_load: true,
            score: 0.5,
            shown_score: 0.5,
            lift: 0.0,
            support: Support::Nothing,
            evidence: Vec::new(),
        }
    }

    pub fn file(&self) -> &RelPath {
        self.source.path()
    }

    pub fn line(&self) -> u32 {
        *self.lines.start()
    }

    /// Whether a change here could alter that test. What ran at load time can alter any test that uses the file.
    pub fn reaches(&self, test: &TestResult) -> bool {
        if self.at_load {
            return !test.coverage.lines(self.file()).is_empty();
        }
        let lines = self.covered_lines();
        test.coverage.touches(self.file(), *lines.start(), *lines.end())
    }

    /// The lines whose coverage stands for it: its own if it ran, and else those of its function.
    pub(super) fn covered_lines(&self) -> &RangeInclusive<u32> {
        match &self.function {
            Some(function) if !self.ran => &function.lines,
            _ => &self.lines,
        }
    }

    pub(super) fn discount(&mut self, factor: f64) {
        self.score *= factor;
        self.shown_score *= factor;
    }

    pub(super) fn mark(&mut self, mark: &Mark) {
        let lift = self.lift.max(mark.lift);
        for score in [&mut self.score, &mut self.shown_score] {
            *score = 1.0 - (1.0 - *score) * (1.0 - lift) / (1.0 - self.lift);
        }
        self.lift = lift;
        self.support = self.support.max(mark.support);
        self.note(mark.evidence.kind, mark.evidence.text.clone());
    }

    /// Keeps one sentence of each kind: the latest.
    pub fn note(&mut self, kind: EvidenceKind, text: String) {
        self.evidence.retain(|evidence| evidence.kind != kind);
        self.evidence.push(Evidence { kind, text });
        self.evidence.sort_by_key(|evidence| evidence.kind);
    }

    /// Notes what a trial has shown, unless something stronger is known.
    pub fn supported(&mut self, support: Support, text: String) {
        if support > self.support {
            self.support = support;
            self.note(EvidenceKind::Experiment, text);
        }
    }
}

/// What an investigator has found out about some lines.
#[derive(Clone)]
pub(crate) struct Mark {
    pub source: Arc<Source>,
    pub lines: RangeInclusive<u32>,
    /// The failures that it bears on. Empty for all.
    pub tests: Vec<TestId>,
    pub evidence: Evidence,
    /// The share of the way to a score of 1 that it takes a statement; below 1. Of several, the largest counts.
    pub lift: f64,
    pub support: Support,
}
