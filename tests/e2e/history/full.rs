//! What a person at a terminal sees while the investigators work, and is asked at the end.

use super::memory::{CODE, cart};
use crate::support::binary;
use crate::support::terminal::Terminal;

#[test]
fn a_revert_says_what_it_would_lose_and_waits_for_a_yes() {
    let project = super::green();
    project.write("codes.py", super::module(super::BAD, 1));
    let terminal = Terminal::start(&project, &["sh"]);
    for (answer, said, body) in [("n", "Your files are unchanged", super::BAD), ("y", "Applied.", super::GOOD)] {
        terminal.press(&[&format!("clear; '{}' fix --apply", binary().display()), "Enter"]);
        terminal.sees("Apply it? [y/N]");
        terminal.sees("This is a revert: you would lose `return 7` at codes.py:6.");
        terminal.press(&[answer, "Enter"]);
        terminal.sees(said);
        assert_eq!(project.read("codes.py"), super::module(body, 1));
    }
}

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
