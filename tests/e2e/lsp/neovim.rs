//! The plugin and the server in real, headless Neovim.

use super::{BROKEN, FIXED, calculator};
use crate::support::{binary, repository, tool};

#[test]
fn neovim_shows_the_failure_and_applies_the_fix() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for (broken, fixed) in [(BROKEN.to_owned(), FIXED.to_owned()), (windows(BROKEN), windows(FIXED))] {
        let project = calculator(&broken);
        let bin = binary().parent().unwrap().to_owned();
        let mut neovim = project.command(tool("neovim/bin/nvim"));
        neovim.env("PATH", format!("{}:{}", bin.display(), project.env["PATH"]));
        neovim.env("PLUGIN", repository().join("editors/neovim"));
        neovim.args(["--headless", "--clean", "-n", "--cmd", "lua vim.opt.runtimepath:prepend(vim.env.PLUGIN)", "-l"]);
        let output = neovim.arg(repository().join("tests/e2e/lsp/neovim.lua")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(project.read("calc.py"), fixed);
    }
}
