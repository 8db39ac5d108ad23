//! A real terminal, under tmux. With REDGREEN_SCREENSHOTS set to a folder, the screens that a test keeps go there.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::client::PATIENCE;
use crate::{Project, tool};

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{:?}: {out}{err}", command.get_program());
    out
}

/// A terminal of its own, which ends with everything in it.
pub struct Terminal<'a> {
    project: &'a Project,
    tmux: PathBuf,
}

impl<'a> Terminal<'a> {
    pub fn start(project: &'a Project, command: &[&str]) -> Terminal<'a> {
        let terminal = Terminal { project, tmux: tool("tmux/bin/tmux") };
        succeed(terminal.tmux().args(["new-session", "-d", "-x", "120", "-y", "44"]).args(command));
        terminal
    }

    fn tmux(&self) -> Command {
        let mut tmux = self.project.command(&self.tmux);
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(self.project.outer.path().join("tmux"));
        tmux
    }

    pub fn press(&self, keys: &[&str]) {
        for key in keys {
            succeed(self.tmux().args(["send-keys", key]));
            // An Escape with a key right behind it reads as Alt.
            std::thread::sleep(Duration::from_millis(if *key == "Escape" { 500 } else { 20 }));
        }
    }

    #[track_caller]
    pub fn until(&self, what: &str, done: impl Fn(&str) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let screen = succeed(self.tmux().args(["capture-pane", "-p"]));
            if done(&screen) {
                return;
            }
            assert!(Instant::now() < deadline, "never {what}:\n{screen}");
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    #[track_caller]
    pub fn sees(&self, words: &str) {
        self.until(words, |screen| screen.contains(words));
    }

    pub fn keep(&self, name: &str) {
        if let Some(folder) = self.project.env.get("REDGREEN_SCREENSHOTS") {
            let screen = succeed(self.tmux().args(["capture-pane", "-p", "-e", "-N"]));
            std::fs::write(format!("{folder}/{name}.ansi"), screen).unwrap();
        }
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        let _ = self.tmux().arg("kill-server").output();
    }
}
