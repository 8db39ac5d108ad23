//! The action "Debug here". Its command is the editor's own, as only the editor has a debugger.

use serde_json::json;

use super::{Offer, Place};

pub const NAME: &str = "redgreen.debug";

/// It names the test's launch configuration and the line to stop at: the cause, or else the failing line.
pub fn offer(place: &Place) -> Option<Offer> {
    let failure = *place.failures.first()?;
    let configuration = place.view.overview.tests.get(&failure.id)?.debug.as_ref()?;
    let cause = place.view.annotations.causes_of(&[failure]).first().map(|cause| cause.location());
    let at = cause.unwrap_or_else(|| failure.location());
    let (folder, uri) = (place.files.root_uri(), place.files.uri(&at.file)?);
    let argument = json!({ "folder": folder, "configuration": configuration, "uri": uri, "line": at.line });
    Some(Offer { title: "Debug here".to_owned(), is_quick_fix: true, argument })
}
