//! Opens a text in the editor, or a page in the browser.
//!
//! Invariant: its file lies outside the workspace, and is removed after a day.

use std::path::{Path, PathBuf};

use redgreen_core::Mask;
use redgreen_engine::{Host, cache_dir};
use tower_lsp_server::ls_types::ShowDocumentParams;

use crate::client::Client;
use crate::protocol::uri;

/// Opens a Markdown text in the editor, with its secrets masked.
pub fn show_markdown(client: &Client, host: &Host, name: &str, text: &str, mask: &Mask) -> Result<(), String> {
    let path = write_file(host, name, "md", &mask.keeping_literals().apply(text))?;
    show(client, &path, None)
}

pub fn show_in_browser(client: &Client, page: &Path) -> Result<(), String> {
    show(client, page, Some(true))
}

pub fn write_file(host: &Host, name: &str, extension: &str, text: &str) -> Result<PathBuf, String> {
    let cache = cache_dir(host);
    redgreen_report::files::keep(&cache, name, extension, text)
        .map_err(|error| format!("cannot write in {} ({error}); point XDG_CACHE_HOME elsewhere", cache.display()))
}

fn show(client: &Client, path: &Path, external: Option<bool>) -> Result<(), String> {
    let otherwise = format!("The text is in {}", path.display());
    let Some(uri) = uri::of_path(path) else { return Err(otherwise) };
    client.show_document(ShowDocumentParams { uri, external, take_focus: Some(true), selection: None }, otherwise);
    Ok(())
}
