//! The findings placed in the files as they are now.
//!
//! Invariant: whatever shows a finding on a line reads this one value, so no two can disagree.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use redgreen_core::{Failure, Location, RelPath, Risk, SourceText, Suspect, TestId};

use crate::documents::{Documents, Text};
use crate::findings::{Findings, Fix, FixKind};
use crate::hints::{self, Hint};
use crate::line_map::LineMap;

/// More files than this that fail to load with one message are one failure.
const MAX_ALIKE_LOAD_FAILURES: usize = 3;

#[derive(Default)]
pub struct Annotations {
    pub failures: Vec<Failure>,
    pub causes: Vec<Suspect>,
    pub marks: Vec<Mark>,
    pub hints: Vec<Hint>,
    /// The tests that the fix on offer turns green; empty if there is none.
    pub fixed: BTreeSet<TestId>,
    /// The title of that fix, with the scope of its proof if that is short of full.
    pub fix_title: String,
    pub fix_kind: FixKind,
    /// The failing tests that have experiments and no fix, and are not muted.
    pub unconfirmed: BTreeSet<TestId>,
    /// What is under way, or why the findings may be out of date.
    pub note: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MarkKind {
    Failure,
    /// With its index in [`Annotations::causes`].
    Cause(usize),
    Fix,
}

/// A line with a finding.
pub struct Mark {
    pub kind: MarkKind,
    pub at: Location,
    /// The indices in [`Annotations::failures`] of those that happen here, that it explains or that it fixes.
    failures: Vec<usize>,
}

impl Annotations {
    pub(crate) fn new(
        findings: &Findings,
        documents: &Documents,
        muted: &BTreeSet<TestId>,
        note: Option<String>,
    ) -> Annotations {
        let mut annotations = Annotations { note, ..Annotations::default() };
        let mut lines = LineMaps { documents, by_old_text: BTreeMap::new() };
        for failure in &findings.failures {
            let line = lines.follow(&failure.item.file, failure.item.line, &failure.text);
            annotations.failures.push(Failure { line, ..failure.item.clone() });
        }
        for cause in &findings.causes {
            let line = lines.follow(&cause.item.file, cause.item.line, &cause.text);
            annotations.causes.push(Suspect { line, ..cause.item.clone() });
        }
        annotations.mark_failures();
        annotations.mark_causes();
        if let Some(fix) = findings.current_fix(documents) {
            annotations.mark_fix(fix);
        }
        if let Some(experiments) = findings.current_experiments(documents) {
            let is_open = |id: &&TestId| {
                experiments.tests.contains(*id) && !annotations.fixed.contains(*id) && !muted.contains(*id)
            };
            annotations.unconfirmed = findings.failing().filter(is_open).cloned().collect();
        }
        for mark in &mut annotations.marks {
            mark.failures.retain(|&index| !muted.contains(&annotations.failures[index].id));
        }
        annotations.marks.retain(|mark| documents.text(&mark.at.file).is_some() && !mark.failures.is_empty());
        if !findings.is_restored {
            annotations.hints = hints::of(findings, documents, muted);
        }
        annotations
    }

    /// The marks from line `first` to line `last`, counted from 1.
    pub fn marks_in(&self, file: &RelPath, first: u32, last: u32) -> Vec<&Mark> {
        self.marks.iter().filter(|mark| mark.at.file == *file && (first..=last).contains(&mark.at.line)).collect()
    }

    /// The failures that these marks are about, each once.
    pub fn failures_of(&self, marks: &[&Mark]) -> Vec<&Failure> {
        let indices: BTreeSet<usize> = marks.iter().flat_map(|mark| mark.failures.iter().copied()).collect();
        indices.into_iter().map(|index| &self.failures[index]).collect()
    }

    /// The failing tests that a line is about, or else those that its file is about.
    pub fn failing_at(&self, file: &RelPath, line: Option<u32>) -> Vec<TestId> {
        let mut marks = line.map(|line| self.marks_in(file, line, line)).unwrap_or_default();
        if marks.is_empty() {
            marks = self.marks_in(file, 1, u32::MAX);
        }
        self.failures_of(&marks).iter().map(|failure| failure.id.clone()).collect()
    }

    pub fn causes_of(&self, failures: &[&Failure]) -> Vec<&Suspect> {
        self.causes.iter().filter(|cause| failures.iter().any(|failure| failure.group == Some(cause.group))).collect()
    }

    /// Whether the fix on offer turns one of these green.
    pub fn fixes(&self, failures: &[&Failure]) -> bool {
        failures.iter().any(|failure| self.fixed.contains(&failure.id))
    }

    /// Whether an experiment that is shown turns one of these green.
    pub fn has_experiments(&self, failures: &[&Failure]) -> bool {
        failures.iter().any(|failure| self.unconfirmed.contains(&failure.id))
    }

    /// The failures of whole files and projects.
    pub fn load_failures(&self) -> Vec<&Failure> {
        self.failures.iter().filter(|failure| failure.id.name().is_none()).collect()
    }

    fn mark_failures(&mut self) {
        let mut by_message: BTreeMap<&str, Vec<&Failure>> = BTreeMap::new();
        for failure in self.load_failures() {
            by_message.entry(&failure.message).or_default().push(failure);
        }
        let mut lines: BTreeMap<Location, Vec<usize>> = BTreeMap::new();
        for (index, failure) in self.failures.iter().enumerate() {
            let shown = match by_message.get(&*failure.message) {
                Some(alike) if alike.len() > MAX_ALIKE_LOAD_FAILURES && failure.id.name().is_none() => alike[0],
                _ => failure,
            };
            lines.entry(shown.location()).or_default().push(index);
        }
        for (at, failures) in lines {
            self.marks.push(Mark { kind: MarkKind::Failure, at, failures });
        }
    }

    fn mark_causes(&mut self) {
        for (index, cause) in self.causes.iter().enumerate() {
            let failures = self.select(|failure| failure.group == Some(cause.group));
            self.marks.push(Mark { kind: MarkKind::Cause(index), at: cause.location(), failures });
        }
    }

    fn mark_fix(&mut self, fix: &Fix) {
        self.fixed = fix.verified.targets().iter().cloned().collect();
        self.fix_kind = fix.kind;
        self.fix_title = redgreen_report::markdown::scoped_title(&fix.title, fix.verified.scope());
        if fix.verified.impact().risk == Risk::High {
            self.fix_title.push_str(" (high risk)");
        }
        let failures = self.select(|failure| self.fixed.contains(&failure.id));
        // A patch that only adds files has no line of its own.
        let first_failure = failures.first().map(|&index| self.failures[index].location());
        if let Some(at) = fix.first_change().or(first_failure) {
            self.marks.push(Mark { kind: MarkKind::Fix, at, failures });
        }
    }

    fn select(&self, is_wanted: impl Fn(&Failure) -> bool) -> Vec<usize> {
        (0..self.failures.len()).filter(|&index| is_wanted(&self.failures[index])).collect()
    }
}

/// Compares each old text with the present one only once.
struct LineMaps<'a> {
    documents: &'a Documents,
    by_old_text: BTreeMap<*const SourceText, LineMap>,
}

impl LineMaps<'_> {
    fn follow(&mut self, file: &RelPath, line: u32, old: &Option<Text>) -> u32 {
        let (Some(old), Some(new)) = (old, self.documents.text(file)) else { return line };
        self.by_old_text.entry(Arc::as_ptr(old)).or_insert_with(|| LineMap::new(old, new)).follow(line)
    }
}
