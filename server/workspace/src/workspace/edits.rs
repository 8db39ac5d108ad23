//! Hands patches to the front end, and notices when the texts show them.
//!
//! Invariant: a patch counts as applied only if a request has sent it, and only once the texts show it. An editor may
//! report success for edits that it has skipped, and the same change typed by hand is the user's own. A patch that is
//! made in some of its files and refused in others, as Helix does it, is taken back.

use std::time::Instant;

use redgreen_core::words::list;
use redgreen_core::{Patch, Report};
use redgreen_engine::{EngineError, Journal, Task};

use super::Workspace;
use crate::findings::FixKind;
use crate::job::{FollowUp, JobPlan, Origin};
use crate::patches;
use crate::pending_edit::{PartialEdit, PendingEdit, Purpose};
use crate::request::{Kept, Request};
use crate::review::Review;
use crate::schedule::Trigger;
use crate::update::Update;

impl Workspace {
    /// The patch of the last [`Update::Edit`], until the texts show it.
    pub fn pending_patch(&self) -> Option<&Patch> {
        self.pending_edit.as_ref().map(|edit| &edit.patch)
    }

    /// The editor says that it has made the last [`Update::Edit`].
    pub fn edit_accepted(&mut self) {
        self.mark_stale();
    }

    /// The editor has refused that edit, perhaps after making a part of it.
    pub fn edit_refused(&mut self) {
        self.partial_edit = self.pending_edit.take().map(|edit| PartialEdit::refused(edit.patch));
    }

    /// The front end has not begun that edit, and will not.
    pub fn edit_dropped(&mut self) {
        self.pending_edit = None;
    }

    pub(super) fn apply_fix(&mut self, kind: FixKind, patch_id: Option<&str>, origin: Origin) -> Result<(), String> {
        self.documents.reload_all();
        let fix = self
            .findings
            .fix
            .as_ref()
            .ok_or("There is no verified fix to apply; ask for one with “Find a Fix” (`fix`)")?;
        if patch_id.is_some_and(|picked| picked != fix.patch_id()) {
            return Err("Another fix has taken the place of that one, so nothing was applied".to_owned());
        }
        check_kind(fix.kind, kind)?;
        if fix.is_current(&self.documents) {
            return self.apply_current_fix(kind);
        }
        let patch = fix
            .rebased(&self.documents)
            .ok_or("The lines of the fix were edited; ask for a new one with “Find a Fix” (`fix`)")?;
        let proof = JobPlan::new(Task::ProveAgain(patch), Vec::new(), origin);
        self.start(proof.followed_by(FollowUp::Apply(kind)));
        Ok(())
    }

    pub(super) fn apply_current_fix(&mut self, kind: FixKind) -> Result<(), String> {
        let fix = self.findings.current_fix(&self.documents);
        let fix = fix.ok_or("The files changed during the proof, so nothing was applied; try again")?;
        check_kind(fix.kind, kind)?;
        self.send_edit(fix.title.clone(), fix.verified.patch().clone(), Purpose::Change)
    }

    pub(super) fn update_expectation(&mut self) -> Result<(), String> {
        match self.findings.expectation.clone() {
            Some(found) if !self.view().is_edited() => self.send_edit(found.title, found.patch, Purpose::Change),
            _ => Err("No expectation is known to be out of date; “Find a Fix” (`fix`) looks for one".to_owned()),
        }
    }

    pub(super) fn keep_result(&mut self, kept: Kept, input: Option<&str>) -> Result<(), String> {
        self.documents.reload_all();
        let differences = self.view().review().into_iter().flat_map(Review::differences);
        let meant = differences.filter(|it| input.is_none_or(|input| it.input == input));
        let patch = meant.map(|it| kept.test_in(it).clone()).find(|patch| !patch.is_empty());
        let patch = patch.ok_or(
            "No such difference is known for the files as they are; “Verify My Changes” (`verify`) looks for one",
        )?;
        self.send_edit("Add a test of the difference".to_owned(), patch, Purpose::Change)
    }

    pub(super) fn add_reproduction(&mut self, report: &Report) {
        let (Some(patch), Some(reproduction)) = (&report.patch, &report.reproduction) else { return };
        // The new test is red on purpose, so no search starts until it is asked for.
        for file in patch.paths() {
            self.new_tests.typed_in(file);
        }
        let purpose = Purpose::AddTests(reproduction.tests.clone());
        if let Err(why) = self.send_edit("Write a reproduction test".to_owned(), patch.clone(), purpose) {
            self.warn(why);
        }
    }

    pub(super) fn undo(&mut self) -> Result<(), String> {
        let journal = Journal::open(&self.settings.host).map_err(|error| error.to_string())?;
        let last = journal.last(self.documents.root()).map_err(|error| error.to_string())?;
        let (entry, patch) = last.ok_or("No applied patch is on record for this project")?;
        self.documents.load_all(patch.paths());
        let files = list(patch.paths());
        let Some(back) = patches::rebased(&patch.reversed(), &self.documents) else {
            return Err(format!(
                "The patched lines of {files} were edited, so nothing was undone; take those edits back first"
            ));
        };
        if back.is_empty() {
            journal.forget(entry).map_err(|error| error.to_string())?;
            self.inform(format!("The patch to {files} was already taken back"));
            return Ok(());
        }
        self.send_edit("Undo the fix".to_owned(), back, Purpose::Undo(entry))
    }

    /// Asks the front end to make the edit, if the files are still as the patch expects.
    fn send_edit(&mut self, label: String, patch: Patch, purpose: Purpose) -> Result<(), String> {
        self.documents.load_all(patch.paths());
        self.mark_stale();
        patches::check_editable(&patch, &self.documents)?;
        self.subscribers.send(Update::Edit { label, patch: patch.clone() });
        self.pending_edit = Some(PendingEdit { patch, purpose });
        Ok(())
    }

    pub(super) fn take_back_partial_edit(&mut self) {
        let Some(partial) = self.partial_edit.take_if(|partial| partial.due() <= Instant::now()) else { return };
        let Some(applied) = partial.applied_part(&self.documents) else { return };
        self.pending_edit = None;
        let take_back = patches::rebased(&applied.reversed(), &self.documents)
            .filter(|back| patches::check_editable(back, &self.documents).is_ok());
        self.subscribers.send(Update::PartialEdit { made_in: applied.paths().cloned().collect(), take_back });
    }

    pub(super) fn check_pending_edit(&mut self) {
        if let Some(edit) = self.pending_edit.take_if(|edit| patches::is_applied(&edit.patch, &self.documents)) {
            self.edit_applied(edit);
        } else if let Some(edit) = &self.pending_edit
            && self.partial_edit.is_none()
        {
            let partial = PartialEdit::unfinished(edit.patch.clone());
            if partial.applied_part(&self.documents).is_some() {
                self.partial_edit = Some(partial);
            }
        }
    }

    fn edit_applied(&mut self, edit: PendingEdit) {
        if let Some(fix) = self.findings.fix.take_if(|fix| *fix.verified.patch() == edit.patch)
            && fix.is_as_proven(&self.documents)
        {
            self.findings.forget(|id| fix.verified.targets().contains(id));
        }
        let verb = match edit.purpose {
            Purpose::Undo(_) => "Took back the patch to",
            Purpose::Change | Purpose::AddTests(_) => "Applied the patch to",
        };
        let files = list(edit.patch.paths());
        match self.write_journal(&edit) {
            // A file that the editor had to load for the edit is now an unsaved buffer that the user may not see.
            Ok(()) => self.inform(format!("{verb} {files}; save to keep that")),
            Err(error) => self.warn(format!("{verb} {files}, but without a record for undo: {error}")),
        }
        match edit.purpose {
            Purpose::AddTests(tests) if !tests.is_empty() => {
                let id = self.queue.next_id();
                self.queue.push(id, Request::RunTests(tests));
            }
            _ => self.schedule(Trigger::Request),
        }
    }

    fn write_journal(&self, edit: &PendingEdit) -> Result<(), EngineError> {
        let journal = Journal::open(&self.settings.host)?;
        if let Purpose::Undo(entry) = edit.purpose {
            return journal.forget(entry);
        }
        journal.record(self.documents.root(), &edit.patch)?;
        Ok(())
    }
}

/// A patch that takes back a change of the user's is applied only by the request that says so.
fn check_kind(offered: FixKind, wanted: FixKind) -> Result<(), &'static str> {
    match (offered, wanted) {
        (FixKind::Revert, FixKind::Fix) => {
            Err("That would take back a change of yours; to do so, use “Revert my change” (`revert`)")
        }
        (FixKind::Fix, FixKind::Revert) => Err("The patch on offer is no revert; use “Apply verified fix” (`apply`)"),
        _ => Ok(()),
    }
}
