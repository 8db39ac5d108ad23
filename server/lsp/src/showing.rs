//! Opens a text in the editor.
//!
//! Invariant: its file lies outside the workspace, and is removed after a day.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::Duration;

use redgreen_core::digest;
use tower_lsp_server::ls_types::request::ShowDocument;
use tower_lsp_server::ls_types::{MessageType, ShowDocumentParams};

use crate::uri;
use crate::workspace::Workspace;

const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

impl Workspace {
    /// Opens a Markdown text in the editor.
    pub fn show(&self, name: &str, text: &str) -> Result<(), String> {
        // Each result has a name of its own, since not every editor reloads a file that is open.
        let folder = self.host.xdg("XDG_CACHE_HOME", ".cache").join("redgreen/reports");
        let path = folder.join(format!("{name}-{}.md", digest(text)));
        write(&folder, &path, text)
            .map_err(|error| format!("cannot write {} ({error}); point XDG_CACHE_HOME elsewhere", path.display()))?;
        let uri = uri::of_path(&path).ok_or_else(|| format!("The text is in {}", path.display()))?;
        // Helix shows documents without saying that it can.
        let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
        self.editor.request::<ShowDocument>(params, move |session, answer| {
            if !answer.is_ok_and(|answer| answer.success) {
                session.editor.say(MessageType::INFO, format!("The text is in {}", path.display()));
            }
        });
        Ok(())
    }
}

fn write(folder: &Path, path: &Path, text: &str) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    for entry in fs::read_dir(folder)?.flatten() {
        let age = entry.metadata().and_then(|meta| meta.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) {
            let _ = fs::remove_file(entry.path());
        }
    }
    if path.exists() { Ok(()) } else { fs::write(path, text) }
}
