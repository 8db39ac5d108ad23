//! The plugin and the server in real, headless Neovim.

use super::{BROKEN, FIXED, calculator};
use crate::support::{binary, repository, tool};

/// Plays a scene of `neovim.lua`, which ends by saving the fix. `stored` gives a text as the file holds it.
fn check(scene: &str, stored: fn(&str) -> String) {
    let project = calculator(&stored(BROKEN));
    let mut neovim = project.command(tool("neovim/bin/nvim"));
    neovim.env("PATH", format!("{}:{}", binary().parent().unwrap().display(), project.env["PATH"]));
    neovim.env("PLUGIN", repository().join("editors/neovim"));
    neovim.args(["--headless", "--clean", "-n", "--cmd", "lua vim.opt.runtimepath:prepend(vim.env.PLUGIN)", "-l"]);
    let output = neovim.arg(repository().join("tests/e2e/lsp/neovim.lua")).arg(scene).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(project.read("calc.py"), stored(FIXED));
}

#[test]
fn neovim_shows_the_failure_and_the_cause_and_applies_the_fix() {
    check("from_the_code", |text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
}

#[test]
fn neovim_fixes_a_file_that_is_not_open_and_runs_commands() {
    check("from_the_test", str::to_owned);
}
