//! `redgreen.verify`: judges the user's own changes since a revision, by default `HEAD`.

use redgreen_core::words::count;
use redgreen_workspace::Request;
use serde_json::json;

use super::{Arguments, Command, Offer, Place};
use crate::folder::Folder;

pub const COMMAND: Command = Command { name: "redgreen.verify", run, offer };

fn run(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    let since = arguments.get("since")?.or_else(|| arguments.words.first().cloned());
    folder.submit(Request::Verify {
        since: since.unwrap_or_else(|| "HEAD".to_owned()),
        tests: arguments.get("tests")?.unwrap_or_default(),
        accepts_test_edits: arguments.get("acceptTestEdits")?.unwrap_or_default(),
    })
}

/// On an edited test. The title names an edit that loosens one, as it is accepted with all the others.
fn offer(place: &Place) -> Option<Offer> {
    let review = place.view.review()?;
    let edits = &review.test_edits;
    if !edits.iter().any(|edit| edit.file == *place.file && place.lines.contains(&edit.line)) {
        return None;
    }
    let mut title = format!("Accept {}, and verify my changes", count(edits.len(), "test edit"));
    if let Some(edit) = edits.iter().find(|edit| edit.kind.loosens()) {
        title += &format!(" ({})", edit.summary());
    }
    let argument = json!({ "since": review.since, "acceptTestEdits": true, "uri": place.files.root_uri() });
    Some(Offer { title, is_quick_fix: false, argument })
}
