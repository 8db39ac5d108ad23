//! Hands patches to the editor, and notices when they have landed.
//!
//! Invariant: a patch counts as applied only once the texts show it. Neovim answers `applied: true` to edits that it
//! has skipped, and of a quick fix the server hears nothing but the `didChange`.

use redgreen_core::words::list;
use redgreen_core::{Patch, TestId};
use redgreen_engine::{Journal, Task};
use tower_lsp_server::ls_types::ApplyWorkspaceEditParams;
use tower_lsp_server::ls_types::request::ApplyWorkspaceEdit;

use crate::edits;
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
            let Some((workspace, _)) = session.find(&root) else { return };
            let refusal = match answer {
                Ok(answer) if answer.applied => return workspace.refresh(),
                Ok(answer) => answer.failure_reason.unwrap_or_else(|| "no reason given".to_owned()),
                Err(error) => error.message.into_owned(),
            };
            workspace.landing = None;
            workspace.warn(format!("The editor refused the edit ({refusal}); check the files and try again"));
        });
        self.landing = Some(Landing { patch, undoes, tests: Vec::new() });
        Ok(())
    }

    pub fn check_landing(&mut self) {
        let asked = self.landing.take_if(|landing| edits::has_landed(&landing.patch, &self.files));
        let fix = self.findings.fix.take_if(|fix| edits::has_landed(fix.verified.patch(), &self.files));
        if let Some(fix) = fix.as_ref().filter(|fix| fix.is_as_proven(&self.files)) {
            self.findings.forget(|id| fix.verified.targets().contains(id));
        }
        let taken = fix.map(|fix| Landing { patch: fix.verified.patch().clone(), undoes: None, tests: Vec::new() });
        let Some(Landing { patch, undoes, tests }) = asked.or(taken) else { return };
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
