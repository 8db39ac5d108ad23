//! What a person at a terminal sees while the investigators work, and is asked at the end.

use super::memory::{CODE, cart};
use crate::support::binary;
use crate::support::terminal::Terminal;

#[test]
fn the_ranking_is_live_and_a_risky_patch_waits_for_a_yes() {
    let project = cart("payment");
    project.write("conftest.py", "import time\n\ntime.sleep(0.5)\n");
    let terminal = Terminal::start(&project, &["sh"]);
    for (answer, said, is_written) in [("n", "Your files are unchanged", false), ("y", "Applied.", true)] {
        terminal.press(&[&format!("clear; '{}' fix --apply", binary().display()), "Enter"]);
        terminal.until("the ranking", |screen| screen.contains("The fault is in `total`") && !screen.contains("Reach"));
        terminal.keep("terminal-ranking");
        terminal.sees("Apply it? [y/N]");
        terminal.sees("high risk, as it changes payment code");
        terminal.press(&[answer, "Enter"]);
        terminal.sees(said);
        terminal.keep("terminal-result");
        assert_eq!(project.read("payment.py") != CODE, is_written);
    }
}
