//! The findings placed in the files as they are now.
//!
//! Invariant: diagnostics, hover and code actions all read this one value, so they cannot disagree.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use redgreen_core::{Failure, Location, RelPath, Risk, Suspect, TestId};

use crate::files::{Files, Text};
use crate::findings::Findings;
use crate::follow::LineMap;
use crate::hints::{self, Hint};

/// More files than this that fail to load with one message are one failure.
const STORM: usize = 3;

#[derive(Default)]
pub struct View {
    pub failures: Vec<Failure>,
    pub causes: Vec<Suspect>,
    pub marks: Vec<Mark>,
    pub hints: Vec<Hint>,
    /// The tests that the fix on offer turns green; empty if there is none.
    pub fixed: BTreeSet<TestId>,
    /// The title of that fix, with the scope of its proof if that is short of full.
    pub fix_title: String,
    /// "fix" or "revert".
    pub fix_noun: &'static str,
    /// The diagnostics that are about no one test.
    pub alarms: Vec<(Location, String)>,
    /// What is under way, or why the findings may be out of date.
    pub state: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Failure,
    /// With its index in [`View::causes`].
    Cause(usize),
    Fix,
}

/// A line with a diagnostic.
pub struct Mark {
    pub kind: Kind,
    pub at: Location,
    /// The indices in [`View::failures`] of those that happen here, that it explains or that it fixes.
    pub failures: Vec<usize>,
}

impl View {
    pub fn new(findings: &Findings, files: &Files, muted: &BTreeSet<TestId>, state: Option<String>) -> View {
        let mut maps = BTreeMap::new();
        let mut follow = |file: &RelPath, line: u32, old: &Option<Text>| match (old, files.text(file)) {
            (Some(old), Some(new)) => {
                maps.entry(Rc::as_ptr(old)).or_insert_with(|| LineMap::new(old, new)).follow(line)
            }
            _ => line,
        };
        let mut view = View { state, ..View::default() };
        for failure in &findings.failures {
            let line = follow(&failure.item.file, failure.item.line, &failure.text);
            view.failures.push(Failure { line, ..failure.item.clone() });
        }
        for cause in &findings.causes {
            let line = follow(&cause.item.file, cause.item.line, &cause.text);
            view.causes.push(Suspect { line, ..cause.item.clone() });
        }
        view.mark_failures();
        if let Some(fix) = findings.fix.as_ref().filter(|fix| fix.is_current(files)) {
            view.fixed = fix.verified.targets().iter().cloned().collect();
            view.fix_noun = fix.noun();
            view.fix_title = redgreen_report::markdown::scoped_title(&fix.title, fix.verified.scope());
            view.fix_title.extend((fix.verified.impact().risk == Risk::High).then_some(" (high risk)"));
            let failures = view.select(|failure| view.fixed.contains(&failure.id));
            // A patch that only adds files has no line of its own.
            let at = fix.verified.patch().first_change().or_else(|| Some(view.failures[*failures.first()?].location()));
            view.marks.extend(at.map(|at| Mark { kind: Kind::Fix, at, failures }));
        }
        for mark in &mut view.marks {
            mark.failures.retain(|&index| !muted.contains(&view.failures[index].id));
        }
        view.marks.retain(|mark| files.text(&mark.at.file).is_some() && !mark.failures.is_empty());
        view.hints = hints::of(findings, files, |id| !muted.contains(id) && !findings.is_restored);
        view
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

    pub fn causes_of(&self, failures: &[&Failure]) -> Vec<&Suspect> {
        self.causes.iter().filter(|cause| failures.iter().any(|failure| failure.group == Some(cause.group))).collect()
    }

    /// Whether the fix on offer turns one of these green.
    pub fn fixes(&self, failures: &[&Failure]) -> bool {
        failures.iter().any(|failure| self.fixed.contains(&failure.id))
    }

    fn mark_failures(&mut self) {
        let mut lines: BTreeMap<Location, Vec<usize>> = BTreeMap::new();
        let mut unloaded: BTreeMap<&str, Vec<&Failure>> = BTreeMap::new();
        for failure in self.failures.iter().filter(|failure| failure.id.name().is_none()) {
            unloaded.entry(&failure.message).or_default().push(failure);
        }
        for (index, failure) in self.failures.iter().enumerate() {
            let alike = unloaded.get(&*failure.message).filter(|all| all.len() > STORM && failure.id.name().is_none());
            lines.entry(alike.map_or(failure, |all| all[0]).location()).or_default().push(index);
        }
        self.marks.extend(lines.into_iter().map(|(at, failures)| Mark { kind: Kind::Failure, at, failures }));
        for (index, cause) in self.causes.iter().enumerate() {
            let failures = self.select(|failure| failure.group == Some(cause.group));
            self.marks.push(Mark { kind: Kind::Cause(index), at: cause.location(), failures });
        }
    }

    fn select(&self, wanted: impl Fn(&Failure) -> bool) -> Vec<usize> {
        (0..self.failures.len()).filter(|&index| wanted(&self.failures[index])).collect()
    }
}
