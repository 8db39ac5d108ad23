//! Runs the user's `git` where it may reach another repository: cancellable, and without ever asking a question.
//!
//! Invariant: a token reaches git through its environment, for one host. It is in no argument, file or message.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use redgreen_core::words::brief;
use redgreen_core::{Cancel, Cancelled, redact};
use redgreen_sandbox::Host;
use rustix::process::{Pid, Signal, kill_process_group};
use tracing::debug;

use crate::error::EngineError;

/// Inside a hook, these would point git at another repository.
const LOCATIONS: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
];
const MAX_POLL: Duration = Duration::from_millis(40);

/// A token, and the one site that it is for, such as `https://github.com/`.
#[derive(Clone)]
pub struct Login {
    pub site: String,
    pub token: String,
}

#[derive(Clone)]
pub(super) struct Git {
    host: Host,
    dir: PathBuf,
    cancel: Cancel,
}

impl Git {
    pub fn new(host: &Host, dir: &Path, cancel: &Cancel) -> Git {
        let mut git = Git { host: host.clone(), dir: dir.to_owned(), cancel: cancel.clone() };
        git.host.env.retain(|name, _| !LOCATIONS.contains(&name.as_str()) && !name.starts_with("GIT_TRACE"));
        git.with("GIT_TERMINAL_PROMPT", "0")
            .with("GIT_OPTIONAL_LOCKS", "0")
            .with("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh")
            .with("LC_ALL", "C")
            .setting("core.hooksPath", "/dev/null")
            .setting("core.fsmonitor", "false")
            .setting("gc.auto", "0")
            .setting("maintenance.auto", "false")
            .setting("http.lowSpeedLimit", "1")
            .setting("http.lowSpeedTime", "120")
    }

    pub fn with(mut self, name: &str, value: &str) -> Git {
        self.host.env.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn setting(self, key: &str, value: &str) -> Git {
        let count: usize = self.host.var("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0);
        self.with(&format!("GIT_CONFIG_KEY_{count}"), key)
            .with(&format!("GIT_CONFIG_VALUE_{count}"), value)
            .with("GIT_CONFIG_COUNT", &(count + 1).to_string())
    }

    pub fn logged_in(self, login: Option<&Login>) -> Git {
        let Some(Login { site, token }) = login else { return self };
        let header = format!("Authorization: Basic {}", STANDARD.encode(format!("x-access-token:{token}")));
        let key = format!("http.{site}.extraHeader");
        // The empty value drops the user's own header, as a server refuses two.
        self.setting(&key, "").setting(&key, &header).setting(&format!("http.{site}.followRedirects"), "false")
    }

    /// The value of a setting, if it has one.
    pub fn config(&self, key: &str) -> Option<String> {
        self.line(&["config", "--get", key]).ok()
    }

    /// What git printed, without the closing line end.
    pub fn line(&self, args: &[&str]) -> Result<String, EngineError> {
        self.run(args, b"").map(|output| output.trim_end_matches('\n').to_owned())
    }

    /// A refusal is [`EngineError::Tool`], with git's own words.
    pub fn run(&self, args: &[&str], input: &[u8]) -> Result<String, EngineError> {
        let missing = || EngineError::Setup("git is not on PATH; install it".to_owned());
        let mut command = Command::new(self.host.which("git").ok_or_else(missing)?);
        command.current_dir(&self.dir).env_clear().envs(&self.host.env).args(args);
        let ended =
            self.wait(command, input).map_err(|error| EngineError::Setup(format!("cannot run git: {error}")))?;
        let Output { status, stdout, stderr } = ended.ok_or(Cancelled)?;
        let output = String::from_utf8_lossy(&stdout);
        if status.success() {
            return Ok(output.into_owned());
        }
        Err(EngineError::Tool(complaint(&(String::from_utf8_lossy(&stderr) + output))))
    }

    /// `None` if cancelled. Files take the place of pipes, which a helper that git has started could keep open.
    fn wait(&self, mut command: Command, input: &[u8]) -> io::Result<Option<Output>> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        let stdout = tempfile::tempfile()?;
        let stderr = tempfile::tempfile()?;
        command.stdin(stdin).stdout(Stdio::from(stdout.try_clone()?)).stderr(Stdio::from(stderr.try_clone()?));
        if self.host.var("GIT_SSH_COMMAND").is_none() {
            // Outside the terminal's group, a question of ssh's would stop it for ever.
            command
                .env("SSH_ASKPASS_REQUIRE", "force")
                .env("SSH_ASKPASS", self.host.var("SSH_ASKPASS").unwrap_or("false"));
        }
        let mut child = command.process_group(0).spawn()?;
        let mut pause = Duration::from_millis(1);
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if self.cancel.is_cancelled() {
                if let Err(error) = kill_process_group(Pid::from_child(&child), Signal::KILL) {
                    debug!(%error, "git could not be killed");
                }
                child.wait()?;
                return Ok(None);
            }
            std::thread::sleep(pause);
            pause = MAX_POLL.min(pause * 5 / 4);
        };
        Ok(Some(Output { status, stdout: read_all(stdout)?, stderr: read_all(stderr)? }))
    }
}

fn read_all(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The first line that says what went wrong.
fn complaint(output: &str) -> String {
    let is_noise =
        |line: &&str| ["Cloning into", "warning:", "hint:", "To "].iter().any(|start| line.starts_with(start));
    let line = output.lines().map(str::trim).find(|line| !line.is_empty() && !is_noise(line)).unwrap_or("no reason");
    let line = line.trim_start_matches("fatal: ").trim_start_matches("error: ").trim_end_matches('.');
    format!("git said: {}", redact(&brief(line, 200)))
}
