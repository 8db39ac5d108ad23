//! `redgreen.keepOldResult` and `redgreen.keepNewResult`: add a test for an input on which a function has changed.

use redgreen_core::words::brief;
use redgreen_workspace::{Kept, Request};
use serde_json::json;

use super::{Arguments, Command, Offer, Place};
use crate::folder::Folder;

const WIDTH: usize = 50;

pub const OLD: Command = Command {
    name: "redgreen.keepOldResult",
    run: |folder, arguments| run(folder, arguments, Kept::Old),
    offer: |place| offer(place, Kept::Old),
};

pub const NEW: Command = Command {
    name: "redgreen.keepNewResult",
    run: |folder, arguments| run(folder, arguments, Kept::New),
    offer: |place| offer(place, Kept::New),
};

fn run(folder: &mut Folder, arguments: &Arguments, kept: Kept) -> Result<(), String> {
    folder.submit(Request::KeepResult { kept, input: arguments.get("input")? })
}

fn offer(place: &Place, kept: Kept) -> Option<Offer> {
    let differences = place.view.review()?.differences_at(place.file, *place.lines.start());
    let difference = differences.into_iter().find(|difference| !kept.test_in(difference).is_empty())?;
    let (age, result) = match kept {
        Kept::Old => ("old", &difference.before),
        Kept::New => ("new", &difference.after),
    };
    let title =
        format!("Add a test for the {age} result of `{}`: {}", brief(&difference.input, WIDTH), brief(result, WIDTH));
    Some(Offer {
        title,
        is_quick_fix: false,
        argument: json!({ "input": difference.input, "uri": place.files.root_uri() }),
    })
}
