//! What coding agents get: the tool server, the workspace that it shares with an editor, the hook, and their set-up.

mod full;
mod hook;
mod register;
mod sharing;
mod tools;

use crate::models::{self, NEW, OLD, SLUG};
use crate::support::Project;

const CHEAT: &str = "    if title == \"Really?  Yes, really!\":\n        return \"really-yes-really\"\n";

/// Two tests pass, and `test_marks` fails.
fn project() -> Project {
    let project = models::project().configured("low_priority = false");
    project.write("pytest.ini", "[pytest]\n");
    project
}

fn fixed() -> String {
    SLUG.replace(OLD, NEW)
}

fn cheating() -> String {
    SLUG.replace(OLD, &format!("{CHEAT}{OLD}"))
}
