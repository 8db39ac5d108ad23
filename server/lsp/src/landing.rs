//! Hands patches to the editor, and notices when they have landed.
//!
//! Invariant: a patch counts as applied only once the texts show it. Neovim answers `applied: true` to edits that it
//! has skipped, and of a quick fix the server hears nothing but the `didChange`. A patch that lands in some of its
//! files and is refused in others, as Helix does it, is taken back.

use std::time::{Duration, Instant};

use redgreen_core::words::list;
use redgreen_core::{Patch, TestId};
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
        let edit = edits::workspace_edit(&patch, &self.files);
        let edit = edit.ok_or_else(|| format!("{} changed meanwhile, so nothing was edited", list(patch.paths())))?;
        let root = self.files.root.real.clone();
        let params = ApplyWorkspaceEditParams { label: Some(label.to_owned()), edit };
        self.editor.request::<ApplyWorkspaceEdit>(params, move |session, answer| {
            let Some(workspace) = session.rooted(&root) else { return };
            let refusal = match answer {
                Ok(answer) if answer.applied => return workspace.refresh(),
                Ok(answer) => answer.failure_reason.unwrap_or_else(|| "no reason given".to_owned()),
                Err(error) => error.message.into_owned(),
            };
            workspace.torn = workspace.landing.take().map(|landing| Torn::new(landing.patch, true));
            workspace.warn(format!("The editor refused the edit ({refusal}); check the files and try again"));
        });
        self.landing = Some(Landing { patch, undoes, tests: Vec::new() });
        Ok(())
    }

    pub fn mend_torn(&mut self) {
        let Some(torn) = self.torn.take_if(|torn| torn.due <= Instant::now()) else { return };
        let Some(landed) = torn.landed(&self.files) else { return };
        self.landing = None;
        self.findings.fix.iter_mut().for_each(|fix| fix.was_offered = false);
        let back = edits::rebased(&landed.reversed(), &self.files);
        if let Some(edit) = back.and_then(|back| edits::workspace_edit(&back, &self.files)) {
            let params = ApplyWorkspaceEditParams { label: Some("Take back half a patch".to_owned()), edit };
            self.editor.request::<ApplyWorkspaceEdit>(params, |_, _| {});
        }
        self.warn(format!(
            "The editor made the patch only in {}, so that is taken back; try again",
            list(landed.paths())
        ));
    }

    pub fn check_landing(&mut self) {
        let asked = self.landing.take_if(|landing| edits::has_landed(&landing.patch, &self.files));
        let fix = self.findings.fix.take_if(|fix| edits::has_landed(fix.verified.patch(), &self.files));
        if let Some(fix) = fix.as_ref().filter(|fix| fix.is_as_proven(&self.files)) {
            self.findings.forget(|id| fix.verified.targets().contains(id));
        }
        let taken = fix.map(|fix| Landing { patch: fix.verified.patch().clone(), undoes: None, tests: Vec::new() });
        let Some(Landing { patch, undoes, tests }) = asked.or(taken) else {
            let offered = self.findings.fix.iter().filter(|fix| fix.was_offered).map(|fix| fix.verified.patch());
            let handed_out = self.landing.iter().map(|landing| &landing.patch).chain(offered);
            let mut torn = handed_out.map(|patch| Torn::new(patch.clone(), false));
            self.torn = self.torn.take().or_else(|| torn.find(|torn| torn.landed(&self.files).is_some()));
            return;
        };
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
