//! Takes in what changes in the files: through a front end's documents, and on disk.

use std::path::{Path, PathBuf};
use std::time::Instant;

use redgreen_core::RelPath;
use redgreen_syntax::Language;
use tracing::debug;

use super::Workspace;
use super::background::log_no_run;
use crate::event::DiskChanges;
use crate::paths::is_in_git_folder;
use crate::schedule::Trigger;

impl Workspace {
    /// The user is working in this file, so the tests near it go first.
    pub fn visit(&mut self, file: &RelPath) {
        if !file.is_root() {
            self.recent_file = Some(file.clone());
        }
    }

    /// From now on this text is tested in place of the disk's, while it has unsaved changes.
    pub fn open(&mut self, file: &RelPath, text: &str) {
        if is_in_git_folder(file) {
            return;
        }
        let is_unsaved = self.documents.open(file, text);
        self.mark_stale();
        // Reading a README is no reason to run the tests.
        let is_first_source = Language::of(file).is_some() && !self.background.has_opened_source;
        self.background.has_opened_source |= is_first_source;
        if is_first_source || is_unsaved {
            self.text_changed(Trigger::Open);
        }
    }

    /// `text` is the whole new text of an open file.
    pub fn edit(&mut self, file: &RelPath, text: &str) {
        if self.documents.edit(file, Some(text)) {
            self.new_tests.typed_in(file);
            self.text_changed(Trigger::Edit);
        }
        self.mark_stale();
    }

    /// `text` is what was saved, if the front end says so.
    pub fn save(&mut self, file: &RelPath, text: Option<&str>) {
        if is_in_git_folder(file) {
            log_no_run(Trigger::Save, format_args!("{file} is git's own"));
            return;
        }
        self.documents.edit(file, text);
        self.documents.save(file);
        self.text_changed(Trigger::Save);
    }

    pub fn close(&mut self, file: &RelPath) {
        self.mark_stale();
        if self.documents.is_open(file) && self.documents.close(file) {
            self.text_changed(Trigger::Open);
        }
    }

    /// For a folder inside this one that has become a workspace of its own.
    pub fn forget_folder(&mut self, folder: &Path) {
        self.documents.forget_folder(folder);
    }

    /// Reads the files of the fix again before it is offered, in case their change on disk has gone unnoticed.
    pub fn reload_fixed_files(&mut self) {
        let Some(fix) = &self.findings.fix else { return };
        let mut has_changed = false;
        for file in fix.verified.patch().paths() {
            has_changed |= self.documents.reload(file);
        }
        if has_changed {
            self.text_changed(Trigger::Outside);
        }
    }

    pub(super) fn disk_changed(&mut self, changes: &DiskChanges) {
        debug!(
            sources = changes.sources.len(),
            others = changes.incidental.len() + changes.surroundings.len(),
            dependencies = changes.dependencies,
            "files have changed on disk"
        );
        self.mark_stale();
        for file in &changes.sources {
            if self.documents.written(file) {
                self.text_changed(Trigger::Outside);
            } else if !self.documents.is_open(file) {
                // It has its old text again, and a run may have seen another.
                self.background.schedule.run_later(Instant::now());
            }
        }
        let mut incidental: Vec<PathBuf> = changes.surroundings.iter().cloned().collect();
        for file in &changes.incidental {
            if self.documents.incidental_written(file) {
                incidental.push(file.under(self.documents.root()));
            }
        }
        self.background.schedule.note_incidental_change(&incidental, Instant::now());
        if changes.dependencies {
            self.background.unseen_changes.add();
            self.outdate_results();
            self.text_changed(Trigger::Outside);
        }
    }

    /// Puts the results out of date if an incidental change is waiting, and returns whether one was.
    pub(super) fn admit_incidental_change(&mut self) -> bool {
        let has_changed = self.background.schedule.take_incidental_change();
        if has_changed {
            self.outdate_results();
        }
        has_changed
    }

    fn outdate_results(&mut self) {
        self.documents.outdate_snapshots();
        self.job_thread.note_change();
    }

    fn text_changed(&mut self, trigger: Trigger) {
        self.mark_stale();
        if self.has_begun() {
            self.schedule(trigger);
        } else {
            log_no_run(trigger, "no source file has been opened yet");
        }
    }
}
