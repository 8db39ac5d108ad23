//! What the runs so far have shown: failures, their causes and a proven fix.
//!
//! Invariant: every line number is kept with the text in which it counts. A failure stays until a run has covered its
//! test, so a run of a few tests, or one that was cut short, clears nothing that it has not seen.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::{Expectation, Failure, Patch, RelPath, Suspect, TestId, Visit};
use redgreen_engine::VerifiedPatch;

use crate::edits;
use crate::files::{self, Files, Snapshot, Text};
use crate::memory::Results;

#[derive(Default)]
pub struct Findings {
    pub failures: Vec<Anchored<Failure>>,
    /// The top suspect of each group of failures.
    pub causes: Vec<Anchored<Suspect>>,
    pub fix: Option<Fix>,
    /// How the last search ended, for each test that it tried and left red.
    pub no_fix: BTreeMap<TestId, String>,
    /// What the last search has learnt and ruled out, in sentences.
    pub tried: Vec<String>,
    pub expectation: Option<Expectation>,
    /// What each line held when a failing test last came by.
    pub values: Vec<Anchored<(TestId, Visit)>>,
    /// What the latest run tested.
    pub snapshot: Snapshot,
    /// No test has run since these were read from the store.
    pub is_restored: bool,
}

pub struct Anchored<T> {
    pub item: T,
    /// `None` if the item points at no file, as the failure of a whole build may.
    pub text: Option<Text>,
}

impl<T> Anchored<T> {
    /// Whether `file` still has the text that the item was found in.
    pub fn holds_in(&self, files: &Files, file: &RelPath) -> bool {
        files::same(&self.text, &files.text(file).cloned())
    }
}

pub struct Fix {
    pub verified: VerifiedPatch,
    /// The search's own title, which outlasts a second proof.
    pub title: String,
    /// It takes back a change of the user's, so only an action that says so may apply it.
    pub is_revert: bool,
    /// The failing tests that the search found nothing for.
    pub left_red: BTreeSet<TestId>,
    pub snapshot: Snapshot,
}

impl Fix {
    /// What it is called wherever it is shown.
    pub fn noun(&self) -> &'static str {
        if self.is_revert { "revert" } else { "fix" }
    }

    /// Whether the proof holds for the files as they are now. Only then may the fix be offered.
    pub fn is_current(&self, files: &Files) -> bool {
        files.is_current(&self.snapshot) && edits::fits(self.verified.patch(), files)
    }

    /// Whether the files are now the patched ones on which the targets were shown to pass.
    pub fn is_as_proven(&self, files: &Files) -> bool {
        let patch = self.verified.patch();
        edits::has_ended_in(patch, files) && files.changed_since(&self.snapshot).all(|file| patch.get(file).is_some())
    }

    /// The same change to the files as they are now. It is unproven.
    pub fn rebased(&self, files: &Files) -> Option<Patch> {
        edits::rebased(self.verified.patch(), files).filter(|patch| !patch.is_empty())
    }
}

impl Findings {
    pub fn restore(&mut self, Results { failures, causes, no_fix }: Results, files: &mut Files) {
        self.failures = failures.into_iter().map(|item| Anchored { text: files.load(&item.file), item }).collect();
        self.causes = causes.into_iter().map(|item| Anchored { text: files.load(&item.file), item }).collect();
        (self.no_fix, self.is_restored) = (no_fix, !self.failures.is_empty());
    }

    /// Takes note that the findings now hold for these files.
    pub fn hold_for(&mut self, snapshot: &Snapshot, files: &Files) {
        if std::mem::take(&mut self.is_restored) || !files.is_current(&self.snapshot) {
            self.no_fix.clear();
            self.expectation = None;
        }
        self.snapshot = snapshot.clone();
    }

    /// Takes the failures of a run. `ran` tells the tests that it covered.
    pub fn take(
        &mut self,
        failures: &[Failure],
        ran: impl Fn(&TestId) -> bool,
        snapshot: &Snapshot,
        files: &mut Files,
    ) {
        let mut known: BTreeMap<TestId, _> = self.failures.drain(..).map(|old| (old.item.id.clone(), old)).collect();
        for failure in failures {
            if known.get(&failure.id).is_some_and(|old| old.item.actual != failure.actual) {
                self.values.retain(|old| old.item.0 != failure.id);
            }
            // The same failure keeps its cause until a better one is found.
            let same = known.remove(&failure.id).filter(|old| old.item.fingerprint == failure.fingerprint);
            let item = Failure { group: failure.group.or(same.and_then(|old| old.item.group)), ..failure.clone() };
            self.failures.push(Anchored { item, text: files.text_in(snapshot, &failure.file) });
        }
        self.failures.extend(known.into_values());
        let failing: BTreeSet<&TestId> = failures.iter().map(|failure| &failure.id).collect();
        self.forget(|id| ran(id) && !failing.contains(id));
    }

    pub fn take_values(&mut self, values: Vec<(TestId, Vec<Visit>)>, snapshot: &Snapshot, files: &mut Files) {
        let visits = values.into_iter().flat_map(|(id, visits)| visits.into_iter().map(move |it| (id.clone(), it)));
        self.values = visits.map(|item| Anchored { text: files.text_in(snapshot, &item.1.file), item }).collect();
    }

    /// Takes a new ranking. `groups` gives the group of each failing test, as each job numbers them anew.
    pub fn locate(
        &mut self,
        suspects: &[Suspect],
        groups: &BTreeMap<TestId, usize>,
        snapshot: &Snapshot,
        files: &mut Files,
    ) {
        // The failures that this job was not about keep their causes, under numbers past its own.
        let past = groups.values().max().map_or(0, |last| last + 1);
        for Anchored { item, .. } in &mut self.failures {
            item.group = groups.get(&item.id).copied().or(item.group.map(|group| group + past));
        }
        self.causes.iter_mut().for_each(|cause| cause.item.group += past);
        let mut seen = BTreeSet::new();
        let top = suspects.iter().filter(|suspect| seen.insert(suspect.group));
        self.causes.extend(top.map(|top| Anchored { item: top.clone(), text: files.text_in(snapshot, &top.file) }));
        self.forget(|_| false);
    }

    pub fn offer(&mut self, fix: Fix, files: &mut Files) {
        fix.verified.patch().paths().for_each(|file| drop(files.load(file)));
        self.fix = Some(fix);
    }

    /// Drops the failures of these tests, and the causes and the fix that are then left without a failure.
    pub fn forget(&mut self, gone: impl Fn(&TestId) -> bool) {
        self.failures.retain(|failure| !gone(&failure.item.id));
        self.values.retain(|visit| !gone(&visit.item.0));
        self.no_fix.retain(|id, _| !gone(id));
        if self.failures.is_empty() {
            self.tried.clear();
        }
        let failures = || self.failures.iter().map(|failure| &failure.item);
        self.causes.retain(|cause| failures().any(|failure| failure.group == Some(cause.item.group)));
        self.fix.take_if(|fix| !failures().any(|failure| fix.verified.targets().contains(&failure.id)));
    }

    pub fn failing(&self) -> impl Iterator<Item = &TestId> {
        self.failures.iter().map(|failure| &failure.item.id)
    }
}
