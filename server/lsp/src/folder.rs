//! One workspace folder: a [`Workspace`], and the translation of its updates into messages to the editor.

use std::collections::BTreeSet;
use std::sync::mpsc::Receiver;
use std::task::Waker;

use redgreen_core::words::list;
use redgreen_core::{Patch, RelPath};
use redgreen_engine::track::WorkerPool;
use redgreen_engine::{Finished, Host};
use redgreen_report::markdown;
use redgreen_workspace::{JobId, Request, RequestId, Severity, Update, Workspace};
use tower_lsp_server::ls_types::{ProgressToken, WorkspaceEdit};

use crate::client::{Client, Progress};
use crate::dialogs::Dialogs;
use crate::edits;
use crate::files::Files;
use crate::protocol::uri::Root;
use crate::publish::diagnostics::PublishedDiagnostics;
use crate::publish::status::PublishedStatus;
use crate::show_document::show_markdown;

pub struct Folder {
    pub workspace: Workspace,
    pub files: Files,
    pub dialogs: Dialogs,
    client: Client,
    updates: Receiver<Update>,
    diagnostics: PublishedDiagnostics,
    status: PublishedStatus,
    /// That of the running job.
    progress: Option<(JobId, Progress)>,
    /// The `ticket` of the latest command that had one, by which a client knows that the status is from after it.
    ticket: Option<u64>,
    has_new_ticket: bool,
    /// The requests whose result is a prompt to show.
    previews: BTreeSet<RequestId>,
}

impl Folder {
    pub fn new(root: Root, client: Client, workers: &WorkerPool, waker: Waker) -> Folder {
        let mut workspace = Workspace::new(&root.real, Host::current(), workers, waker);
        Folder {
            updates: workspace.subscribe(),
            workspace,
            files: Files::new(root, client.abilities.columns),
            dialogs: Dialogs::default(),
            client,
            diagnostics: PublishedDiagnostics::default(),
            status: PublishedStatus::default(),
            progress: None,
            ticket: None,
            has_new_ticket: false,
            previews: BTreeSet::new(),
        }
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// An error is a sentence for the user.
    pub fn submit(&mut self, request: Request) -> Result<(), String> {
        self.workspace.submit(request)?;
        Ok(())
    }

    /// As [`Folder::submit`], and then opens the prompt that the job would have sent.
    pub fn submit_preview(&mut self, request: Request) -> Result<(), String> {
        self.previews.insert(self.workspace.submit(request)?);
        Ok(())
    }

    pub fn set_ticket(&mut self, ticket: u64) {
        self.ticket = Some(ticket);
        self.has_new_ticket = true;
    }

    /// Editors move or drop the diagnostics of a document when it is opened, edited or closed.
    pub fn resend_diagnostics(&mut self, file: &RelPath) {
        self.diagnostics.send_again(file);
    }

    pub fn cancel_progress(&mut self, token: &ProgressToken) {
        if let Some((job, progress)) = &self.progress
            && progress.token() == token
        {
            self.workspace.cancel_job(*job);
        }
    }

    /// Starts what is due and publishes what has changed.
    pub fn settle(&mut self) {
        self.workspace.settle();
        self.forward_updates();
        if self.has_new_ticket {
            self.publish(false);
        }
    }

    /// For a folder that the editor has removed.
    pub fn close(mut self) {
        self.workspace.stop();
        self.forward_updates();
        self.diagnostics.clear(&self.client);
    }

    pub fn forward_updates(&mut self) {
        let updates: Vec<Update> = self.updates.try_iter().collect();
        // Only the latest view can be read, so it is published once, and before any message that points at it.
        if updates.iter().any(|update| matches!(update, Update::ViewChanged { .. })) {
            self.publish(updates.iter().any(|update| matches!(update, Update::ViewChanged { tests_changed: true })));
        }
        for update in updates {
            self.forward(update);
        }
    }

    fn publish(&mut self, tests_changed: bool) {
        let view = self.workspace.view();
        self.diagnostics.update(&view, &self.files, &self.client);
        self.status.update(&view, &self.files, &self.client, tests_changed, self.ticket);
        self.has_new_ticket = false;
    }

    fn forward(&mut self, update: Update) {
        match update {
            Update::ViewChanged { .. } => {}
            Update::Message(Severity::Information, text) => self.client.inform(text),
            Update::Message(Severity::Warning, text) => self.client.warn(text),
            Update::Log(text) => self.client.log(text),
            Update::JobStarted(job, line) => {
                let token = ProgressToken::String(format!("redgreen/{job}"));
                self.progress = Some((job, self.client.start_progress(token, line)));
            }
            Update::JobProgress(_, line) => {
                if let Some((_, progress)) = &mut self.progress {
                    progress.report(line);
                }
            }
            Update::JobEnded(_, line) => {
                if let Some((_, mut progress)) = self.progress.take() {
                    progress.report(line);
                }
            }
            Update::RequestEnded(request, result) => {
                if self.previews.remove(&request)
                    && let Some(finished) = result
                {
                    self.show_prompt(&finished);
                }
            }
            Update::Edit { label, patch } => {
                if let Err(why) = self.send_edit(label, &patch) {
                    self.workspace.edit_dropped();
                    self.client.warn(why);
                }
            }
            Update::PartialEdit { made_in, take_back } => self.take_back(&made_in, take_back.as_ref()),
        }
    }

    fn show_prompt(&self, finished: &Finished) {
        let Some(prompt) = finished.report.model.as_ref().and_then(|model| model.prompt.as_ref()) else { return };
        let text = format!("# What the model would be sent\n\n{}\n", markdown::fence("text", &prompt.to_string()));
        if let Err(why) = show_markdown(&self.client, self.workspace.host(), "prompt", &text, &finished.mask) {
            self.client.warn(why);
        }
    }

    fn workspace_edit(&self, patch: &Patch) -> Result<WorkspaceEdit, String> {
        edits::workspace_edit(patch, self.workspace.view().documents, &self.files, self.client.abilities)
    }

    fn send_edit(&self, label: String, patch: &Patch) -> Result<(), String> {
        let edit = self.workspace_edit(patch)?;
        if !self.client.abilities.creates_files {
            edits::create_new_files(patch, self.files.root())?;
        }
        self.client.apply_edit(self.files.root().to_owned(), label, edit);
        Ok(())
    }

    pub fn edit_answered(&mut self, answer: Result<(), String>) {
        let hidden = self.hidden_files();
        match answer {
            Ok(()) => {
                self.workspace.edit_accepted();
                if !hidden.is_empty() {
                    self.client
                        .inform(format!("The edit is in the buffer of {}; save to have it tested", list(hidden)));
                }
            }
            Err(why) => {
                self.workspace.edit_refused();
                let remedy = if hidden.is_empty() {
                    "check the files and try again".to_owned()
                } else {
                    format!("save and close {}, and try again", list(hidden))
                };
                self.client.warn(format!("The editor refused the edit ({why}); {remedy}"));
            }
        }
    }

    /// The files of the edit under way that the editor may hold in a buffer without saying so.
    fn hidden_files(&self) -> Vec<RelPath> {
        let mut hidden = Vec::new();
        if self.client.abilities.hides_buffers
            && let Some(patch) = self.workspace.pending_patch()
        {
            for (file, change) in patch.files() {
                if change.after.is_some() && !self.workspace.view().documents.is_open(file) {
                    hidden.push(file.clone());
                }
            }
        }
        hidden
    }

    fn take_back(&self, made_in: &[RelPath], patch: Option<&Patch>) {
        let made = format!("The editor made the patch only in {}", list(made_in));
        match patch.and_then(|patch| self.workspace_edit(patch).ok()) {
            Some(edit) => {
                self.client.take_back_edit(edit);
                self.client.warn(format!("{made}, so that is taken back; try again"));
            }
            None => self.client.warn(format!("{made}; take that back by hand")),
        }
    }
}
