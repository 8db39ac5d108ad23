//! Hands patches to the editor, and notices when they have landed.
//!
//! Invariant: a patch counts as applied only if a command has sent it, and only once the texts show it. An editor may
//! answer `applied: true` to edits that it has skipped, and the same change typed by hand is the user's own. A patch
//! that lands in some of its files and is refused in others, as Helix does it, is taken back.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use redgreen_core::words::list;
use redgreen_core::{Patch, RelPath, TestId};
use redgreen_engine::{Journal, Task};
use tower_lsp_server::ls_types::ApplyWorkspaceEditParams;
use tower_lsp_server::ls_types::request::ApplyWorkspaceEdit;

use crate::edits;
use crate::files::Files;
use crate::jobs::Run;
use crate::schedule::Trigger;
use crate::workspace::Workspace;

pub struct Landing {
    patch: Patch,
    /// The journal's entry that this patch takes back. Any other patch gets an entry of its own.
    undoes: Option<i64>,
    /// The tests that it adds, which are run once it has landed.
    pub tests: Vec<TestId>,
}

/// A patch that the editor has made only in part, unless the rest is still on its way.
pub struct Torn {
    patch: Patch,
    /// The editor has said that it refused some of it.
    is_refused: bool,
    pub due: Instant,
}

impl Torn {
    fn new(patch: Patch, is_refused: bool) -> Torn {
        Torn { patch, is_refused, due: Instant::now() + Duration::from_millis(500) }
    }

    /// The part that has landed, if the rest will not. A file that is just as it was may have been edited in a buffer
    /// that the server is not told of, so it is no sign of a refusal.
    fn landed(&self, files: &Files) -> Option<Patch> {
        let parts = self.patch.files().map(|(file, change)| Patch::from_iter([(file.clone(), change.clone())]));
        let (landed, missing): (Vec<Patch>, Vec<Patch>) = parts.partition(|part| edits::has_landed(part, files));
        let is_torn = missing.iter().any(|part| self.is_refused || !edits::fits(part, files));
        (is_torn && !landed.is_empty()).then(|| landed.iter().fold(Patch::default(), |all, part| all.then(part)))
    }
}

impl Workspace {
    /// Asks the editor to make the edit, if the files are still as the patch expects.
    pub fn apply(&mut self, label: &str, patch: Patch, undoes: Option<i64>) -> Result<(), String> {
        patch.paths().for_each(|file| drop(self.files.load(file)));
        self.refresh();
        let edit = edits::workspace_edit(&patch, &self.files, self.editor.can)?;
        if !self.editor.can.create_files {
            for (file, _) in patch.files().filter(|(_, change)| change.before.is_none()) {
                create_empty(&file.under(&self.files.root.real))
                    .map_err(|error| format!("Cannot create {file} ({error}), so nothing was edited"))?;
            }
        }
        let root = self.files.root.real.clone();
        let params = ApplyWorkspaceEditParams { label: Some(label.to_owned()), edit };
        self.editor.request::<ApplyWorkspaceEdit>(params, move |session, answer| {
            let Some(workspace) = session.rooted(&root) else { return };
            match answer {
                Ok(answer) if answer.applied => workspace.edit_accepted(),
                Ok(answer) => workspace.edit_refused(answer.failure_reason.as_deref().unwrap_or("no reason given")),
                Err(error) => workspace.edit_refused(&error.message),
            }
        });
        self.landing = Some(Landing { patch, undoes, tests: Vec::new() });
        Ok(())
    }

    /// The files of the edit under way that the editor may hold in a buffer without saying so.
    fn hidden_files(&self) -> Vec<&RelPath> {
        let files = self.landing.iter().flat_map(|landing| landing.patch.files());
        let edited = files.filter(|(_, change)| change.after.is_some()).map(|(file, _)| file);
        edited.filter(|file| self.editor.can.hide_buffers && !self.files.is_open(file)).collect()
    }

    fn edit_accepted(&mut self) {
        self.refresh();
        let hidden = self.hidden_files();
        if !hidden.is_empty() {
            self.inform(format!("The edit is in the buffer of {}; save to have it tested", list(hidden)));
        }
    }

    fn edit_refused(&mut self, why: &str) {
        let hidden = self.hidden_files();
        if hidden.is_empty() {
            self.warn(format!("The editor refused the edit ({why}); check the files and try again"));
        } else {
            self.warn(format!("The editor refused the edit ({why}); save and close {}, and try again", list(hidden)));
        }
        self.torn = self.landing.take().map(|landing| Torn::new(landing.patch, true));
    }

    pub fn mend_torn(&mut self) {
        let Some(torn) = self.torn.take_if(|torn| torn.due <= Instant::now()) else { return };
        let Some(landed) = torn.landed(&self.files) else { return };
        self.landing = None;
        let made = format!("The editor made the patch only in {}", list(landed.paths()));
        let back = edits::rebased(&landed.reversed(), &self.files);
        let Some(edit) = back.and_then(|back| edits::workspace_edit(&back, &self.files, self.editor.can).ok()) else {
            return self.warn(format!("{made}; take that back by hand"));
        };
        let params = ApplyWorkspaceEditParams { label: Some("Take back half a patch".to_owned()), edit };
        self.editor.request::<ApplyWorkspaceEdit>(params, |_, _| {});
        self.warn(format!("{made}, so that is taken back; try again"));
    }

    pub fn check_landing(&mut self) {
        let landed = self.landing.take_if(|landing| edits::has_landed(&landing.patch, &self.files));
        let Some(Landing { patch, undoes, tests }) = landed else {
            let torn = self.landing.as_ref().map(|landing| Torn::new(landing.patch.clone(), false));
            self.torn = self.torn.take().or(torn.filter(|torn| torn.landed(&self.files).is_some()));
            return;
        };
        let fix = self.findings.fix.take_if(|fix| *fix.verified.patch() == patch);
        if let Some(fix) = fix.filter(|fix| fix.is_as_proven(&self.files)) {
            self.findings.forget(|id| fix.verified.targets().contains(id));
        }
        let noted = Journal::open(&self.host).and_then(|journal| match undoes {
            Some(entry) => journal.forget(entry),
            None => journal.record(&self.files.root.real, &patch).map(drop),
        });
        // A file that the editor had to load for the edit is now an unsaved buffer that the user may not see.
        let verb = if undoes.is_some() { "Took back the patch to" } else { "Applied the patch to" };
        match noted {
            Ok(()) => self.inform(format!("{verb} {}; save to keep that", list(patch.paths()))),
            Err(error) => self.warn(format!("{verb} {}, but without a record for undo: {error}", list(patch.paths()))),
        }
        if tests.is_empty() { self.schedule(Trigger::Save) } else { self.start(Run::new(Task::Test, tests, true)) }
    }
}

/// For an editor that can only edit files which exist. The text still goes to its buffer, for the user to save.
fn create_empty(path: &Path) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::File::create_new(path).map(drop)
}
