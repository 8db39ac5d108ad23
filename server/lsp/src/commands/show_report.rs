//! `redgreen.showReport`: opens the last result as Markdown, from a file outside the workspace.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::Duration;

use redgreen_core::digest;
use redgreen_report::markdown;
use tower_lsp_server::ls_types::request::ShowDocument;
use tower_lsp_server::ls_types::{MessageType, ShowDocumentParams};

use super::{Arguments, Command, Offer, Place};
use crate::uri;
use crate::workspace::Workspace;

pub const COMMAND: Command = Command { name: "redgreen.showReport", run, offer };

const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

fn run(workspace: &mut Workspace, _: &Arguments) -> Result<(), String> {
    let report = workspace.last_report.as_ref().ok_or("There is no result yet; start a run with `runTests`")?;
    let text = markdown::report(report);
    // Each result has a name of its own, since not every editor reloads a file that is open.
    let folder = workspace.host.xdg("XDG_CACHE_HOME", ".cache").join("redgreen/reports");
    let path = folder.join(format!("redgreen-{}.md", digest(&text)));
    write(&folder, &path, &text)
        .map_err(|error| format!("cannot write {} ({error}); point XDG_CACHE_HOME elsewhere", path.display()))?;
    let uri = uri::of_path(&path).ok_or_else(|| format!("The report is in {}", path.display()))?;
    // Helix shows documents without saying that it can.
    let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
    workspace.editor.request::<ShowDocument>(params, move |session, answer| {
        if !answer.is_ok_and(|answer| answer.success) {
            session.editor.say(MessageType::INFO, format!("The report is in {}", path.display()));
        }
    });
    Ok(())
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

fn offer(place: &Place) -> Option<Offer> {
    let report = place.workspace.last_report.as_ref()?;
    place.offer(if place.has_fix() && report.patch.is_some() {
        "Show the diff and its proof"
    } else {
        "Show the report"
    })
}
