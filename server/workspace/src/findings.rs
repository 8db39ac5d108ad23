//! What the runs so far have shown: failures, their causes, a proven fix and experiments.
//!
//! Invariant: every line number is kept with the text in which it counts. A failure stays until a run has covered its
//! test, so a run of a few tests, or one that was cut short, clears nothing that it has not seen.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use redgreen_core::{EvidenceKind, Expectation, Failure, Location, Patch, RelPath, Suspect, TestId, Visit};
use redgreen_engine::VerifiedPatch;
use serde::{Deserialize, Serialize};

use crate::documents::{self, Documents, Snapshot, Text};
use crate::experiments::Experiments;
use crate::patches;
use crate::review::Review;

#[derive(Default)]
pub struct Findings {
    pub(crate) failures: Vec<Anchored<Failure>>,
    /// The top suspect of each group of failures.
    pub(crate) causes: Vec<Anchored<Suspect>>,
    pub(crate) fix: Option<Fix>,
    pub(crate) experiments: Option<Experiments>,
    pub(crate) review: Option<Review>,
    /// How the last search ended, for each test that it tried and left red.
    pub(crate) no_fix: BTreeMap<TestId, String>,
    /// What the last search has learnt and ruled out, in sentences.
    pub(crate) tried: Vec<String>,
    pub(crate) expectation: Option<Expectation>,
    /// What each line held when a failing test last came by.
    pub(crate) values: Vec<Anchored<(TestId, Visit)>>,
    /// What the latest run tested.
    pub(crate) snapshot: Snapshot,
    /// No test has run since these were read from the store.
    pub(crate) is_restored: bool,
}

/// The part of the findings that is kept for the next session.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoredResults {
    pub failures: Vec<Failure>,
    pub causes: Vec<Suspect>,
    pub no_fix: BTreeMap<TestId, String>,
}

/// Something with a line number, and the text in which that counts.
pub(crate) struct Anchored<T> {
    pub item: T,
    /// `None` if the item points at no file, as the failure of a whole build may.
    pub text: Option<Text>,
}

impl<T> Anchored<T> {
    /// Whether `file` still has the text that the item was found in.
    pub fn holds_in(&self, documents: &Documents, file: &RelPath) -> bool {
        documents::same(&self.text, &documents.text(file).cloned())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FixKind {
    #[default]
    Fix,
    /// It takes back a change of the user's, so only a request that says so may apply it.
    Revert,
}

impl FixKind {
    /// What it is called wherever it is shown.
    pub fn noun(self) -> &'static str {
        match self {
            FixKind::Fix => "fix",
            FixKind::Revert => "revert",
        }
    }
}

pub struct Fix {
    pub verified: VerifiedPatch,
    /// The search's own title, which outlasts a second proof.
    pub title: String,
    pub kind: FixKind,
    /// The failing tests that the search found nothing for.
    pub(crate) left_red: BTreeSet<TestId>,
    pub(crate) snapshot: Snapshot,
}

impl Fix {
    pub fn patch_id(&self) -> String {
        redgreen_engine::patch_id(self.verified.patch())
    }

    /// The first line of code that it changes. The test of an answer, which it may add, does not count.
    pub(crate) fn first_change(&self) -> Option<Location> {
        let patch = self.verified.patch();
        let test_files: BTreeSet<RelPath> = self.verified.targets().iter().map(TestId::file).collect();
        let code = patch.files().filter(|(file, _)| !test_files.contains(*file));
        let code: Patch = code.map(|(file, change)| (file.clone(), change.clone())).collect();
        code.first_change().or_else(|| patch.first_change())
    }

    /// Whether the proof holds for the files as they are now. Only then may the fix be offered.
    pub(crate) fn is_current(&self, documents: &Documents) -> bool {
        documents.is_current(&self.snapshot) && patches::fits(self.verified.patch(), documents)
    }

    /// Whether the files are now the patched ones on which the targets were shown to pass.
    pub(crate) fn is_as_proven(&self, documents: &Documents) -> bool {
        let patch = self.verified.patch();
        patches::is_applied_exactly(patch, documents)
            && documents.changed_since(&self.snapshot).all(|file| patch.get(file).is_some())
    }

    /// The same change to the files as they are now. It is unproven.
    pub(crate) fn rebased(&self, documents: &Documents) -> Option<Patch> {
        patches::rebased(self.verified.patch(), documents).filter(|patch| !patch.is_empty())
    }
}

impl Findings {
    pub fn failing(&self) -> impl Iterator<Item = &TestId> {
        self.failures.iter().map(|failure| &failure.item.id)
    }

    /// The fix, if its proof holds for the files as they are now.
    pub(crate) fn current_fix(&self, documents: &Documents) -> Option<&Fix> {
        self.fix.as_ref().filter(|fix| fix.is_current(documents))
    }

    /// The experiments, if the files are as they were searched.
    pub(crate) fn current_experiments(&self, documents: &Documents) -> Option<&Experiments> {
        self.experiments.as_ref().filter(|experiments| documents.is_current(&experiments.snapshot))
    }

    pub(crate) fn restore(&mut self, stored: StoredResults, documents: &mut Documents) {
        self.failures =
            stored.failures.into_iter().map(|item| Anchored { text: documents.load(&item.file), item }).collect();
        self.causes =
            stored.causes.into_iter().map(|item| Anchored { text: documents.load(&item.file), item }).collect();
        self.no_fix = stored.no_fix;
        self.is_restored = !self.failures.is_empty();
    }

    /// Takes note that the findings now hold for these files.
    pub(crate) fn hold_for(&mut self, snapshot: &Snapshot, documents: &Documents) {
        if mem::take(&mut self.is_restored) || !documents.is_current(&self.snapshot) {
            self.no_fix.clear();
            self.expectation = None;
        }
        self.snapshot = snapshot.clone();
    }

    /// Takes the failures of a run. `ran` tells the tests that it covered.
    pub(crate) fn record_failures(
        &mut self,
        failures: &[Failure],
        ran: impl Fn(&TestId) -> bool,
        snapshot: &Snapshot,
        documents: &mut Documents,
    ) {
        let mut known: BTreeMap<TestId, _> = self.failures.drain(..).map(|old| (old.item.id.clone(), old)).collect();
        for failure in failures {
            let mut item = failure.clone();
            if let Some(old) = known.remove(&failure.id) {
                if old.item.actual != failure.actual {
                    self.values.retain(|visit| visit.item.0 != failure.id);
                }
                // The same failure keeps its cause until a better one is found.
                if old.item.fingerprint == failure.fingerprint {
                    item.group = item.group.or(old.item.group);
                }
            }
            self.failures.push(Anchored { item, text: documents.text_in(snapshot, &failure.file) });
        }
        self.failures.extend(known.into_values());
        let failing: BTreeSet<&TestId> = failures.iter().map(|failure| &failure.id).collect();
        self.forget(|id| ran(id) && !failing.contains(id));
    }

    pub(crate) fn record_values(
        &mut self,
        values: Vec<(TestId, Vec<Visit>)>,
        snapshot: &Snapshot,
        documents: &mut Documents,
    ) {
        self.values.clear();
        for (id, visits) in values {
            for visit in visits {
                let text = documents.text_in(snapshot, &visit.file);
                self.values.push(Anchored { item: (id.clone(), visit), text });
            }
        }
    }

    /// Whether a ranking rests on one run alone, while an edit or an experiment has shown each of its tests' causes.
    pub(crate) fn knows_better(&self, suspects: &[Suspect], groups: &BTreeMap<TestId, usize>) -> bool {
        let is_shown = |suspect: &Suspect| {
            suspect.evidence.iter().any(|it| matches!(it.kind, EvidenceKind::History | EvidenceKind::Experiment))
        };
        if suspects.iter().any(is_shown) {
            return false;
        }
        let better: BTreeSet<usize> =
            self.causes.iter().filter(|cause| is_shown(&cause.item)).map(|cause| cause.item.group).collect();
        let has_better = |failure: &&Anchored<Failure>| failure.item.group.is_some_and(|group| better.contains(&group));
        let known: BTreeSet<&TestId> = self.failures.iter().filter(has_better).map(|it| &it.item.id).collect();
        groups.keys().all(|id| known.contains(id))
    }

    /// Takes a new ranking. `groups` gives the group of each failing test, as each job numbers them anew.
    pub(crate) fn record_causes(
        &mut self,
        suspects: &[Suspect],
        groups: &BTreeMap<TestId, usize>,
        snapshot: &Snapshot,
        documents: &mut Documents,
    ) {
        // The failures that this job was not about keep their causes, under numbers past its own.
        let shift = groups.values().max().map_or(0, |last| last + 1);
        for Anchored { item, .. } in &mut self.failures {
            item.group = groups.get(&item.id).copied().or(item.group.map(|group| group + shift));
        }
        for cause in &mut self.causes {
            cause.item.group += shift;
        }
        let mut seen = BTreeSet::new();
        for suspect in suspects {
            if seen.insert(suspect.group) {
                self.causes.push(Anchored { item: suspect.clone(), text: documents.text_in(snapshot, &suspect.file) });
            }
        }
        self.drop_orphans();
    }

    pub(crate) fn offer(&mut self, fix: Fix, documents: &mut Documents) {
        documents.load_all(fix.verified.patch().paths());
        self.fix = Some(fix);
    }

    /// Drops the failures of these tests, and whatever was about them alone.
    pub(crate) fn forget(&mut self, is_gone: impl Fn(&TestId) -> bool) {
        self.failures.retain(|failure| !is_gone(&failure.item.id));
        self.values.retain(|visit| !is_gone(&visit.item.0));
        self.no_fix.retain(|id, _| !is_gone(id));
        self.drop_orphans();
    }

    /// Drops the causes, the fix and the experiments that are left without a failure.
    fn drop_orphans(&mut self) {
        let failures = &self.failures;
        if failures.is_empty() {
            self.tried.clear();
        }
        self.causes.retain(|cause| failures.iter().any(|failure| failure.item.group == Some(cause.item.group)));
        self.fix.take_if(|fix| !failures.iter().any(|failure| fix.verified.targets().contains(&failure.item.id)));
        self.experiments.take_if(|found| !failures.iter().any(|failure| found.tests.contains(&failure.item.id)));
    }
}
