//! The plugin and the server in real, headless Neovim.

use super::edits::with_changed_rates;
use super::{BROKEN, FIXED, REPORT, calculator, with_binary};
use crate::support::{Project, repository, tool};

/// Plays a scene of `neovim.lua`, which ends by saving the fix. `stored` gives a text as the file holds it.
fn check(scene: &str, stored: fn(&str) -> String) {
    let project = with_binary(calculator(&stored(BROKEN)));
    play(&project, scene);
    assert_eq!(project.read("calc.py"), stored(FIXED));
}

pub fn play(project: &Project, scene: &str) {
    let mut neovim = project.command(tool("neovim/bin/nvim"));
    neovim.env("PLUGIN", repository().join("editors/neovim"));
    neovim.args(["--headless", "--clean", "-n", "--cmd", "lua vim.opt.runtimepath:prepend(vim.env.PLUGIN)", "-l"]);
    let output = neovim.arg(repository().join("tests/e2e/lsp/neovim.lua")).arg(scene).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn neovim_shows_the_failure_and_the_cause_and_applies_the_fix() {
    check("from_the_code", |text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
}

#[test]
fn neovim_writes_a_test_for_a_report_and_checks_its_health() {
    let project = with_binary(calculator(&format!("{FIXED}\n\ndef larger(a, b):\n    return min(a, b)\n")));
    project.write("bug.md", REPORT);
    play(&project, "from_a_report");
    assert!(project.read("test_larger.py").contains("assert larger(4, 1) == 4"));
}

#[test]
fn neovim_does_not_show_muted_stale_or_errored_tests_as_passing() {
    check("without_a_verdict", str::to_owned);
}

mod slow {
    use super::*;

    #[test]
    fn neovim_tests_an_unsaved_data_file_and_edits_only_the_text_that_the_server_has_seen() {
        play(&with_binary(with_changed_rates("rates.json")), "with_a_data_file");
    }

    #[test]
    fn neovim_fixes_a_file_that_is_not_open_and_runs_commands() {
        check("from_the_test", str::to_owned);
    }
}
