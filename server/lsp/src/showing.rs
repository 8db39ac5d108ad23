//! Opens a text in the editor, or a page in the browser.
//!
//! Invariant: its file lies outside the workspace, and is removed after a day.

use std::path::PathBuf;

use redgreen_engine::cache_dir;
use redgreen_report::files;
use tower_lsp_server::ls_types::request::ShowDocument;
use tower_lsp_server::ls_types::{MessageType, ShowDocumentParams};

use crate::uri;
use crate::workspace::Workspace;

impl Workspace {
    /// Opens a Markdown text in the editor.
    pub fn show(&self, name: &str, text: &str) -> Result<(), String> {
        let text = redgreen_engine::mask(&self.job_with_buffers()).keeping_literals().apply(text);
        self.show_file(self.keep_file(name, "md", &text)?, false)
    }

    pub fn keep_file(&self, name: &str, extension: &str, text: &str) -> Result<PathBuf, String> {
        let cache = cache_dir(&self.host);
        files::keep(&cache, name, extension, text)
            .map_err(|error| format!("cannot write in {} ({error}); point XDG_CACHE_HOME elsewhere", cache.display()))
    }

    /// An `external` file is for the system's own program.
    pub fn show_file(&self, path: PathBuf, external: bool) -> Result<(), String> {
        let uri = uri::of_path(&path).ok_or_else(|| format!("The text is in {}", path.display()))?;
        // Helix shows documents without saying that it can.
        let params =
            ShowDocumentParams { uri, external: external.then_some(true), take_focus: Some(true), selection: None };
        self.editor.request::<ShowDocument>(params, move |session, answer| {
            if !answer.is_ok_and(|answer| answer.success) {
                session.editor.say(MessageType::INFO, format!("The text is in {}", path.display()));
            }
        });
        Ok(())
    }
}
