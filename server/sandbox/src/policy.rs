//! What a run may see and use, stated once for every back end.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// What every run may read. Everything else, `/home`, `/run` and `/var` with their sockets among it, is out of reach.
pub(crate) const SYSTEM: [&str; 10] =
    ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/sys"];
/// The devices of a back end that cannot give a run a `/dev` of its own.
pub(crate) const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

/// Whether every run sees `path` anyway.
pub fn is_system(path: &Path) -> bool {
    SYSTEM.iter().any(|dir| path.starts_with(dir))
}

/// A program to run in a layer. Its paths are the ones seen inside the sandbox.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Command {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub dir: PathBuf,
    /// Added to the reduced environment.
    pub env: BTreeMap<String, OsString>,
    /// Root is to appear as an ordinary user where the back end can do that, as database servers refuse root.
    pub unprivileged: bool,
    /// Files of the host, each with the text that is to be seen in its place where the back end can mount.
    pub covered: Vec<(PathBuf, String)>,
}

impl Command {
    pub fn new(program: impl Into<PathBuf>, dir: impl Into<PathBuf>) -> Command {
        Command { program: program.into(), dir: dir.into(), ..Command::default() }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Command {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Command {
        self.env.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    /// As it is, with no variables but its own.
    pub(crate) fn direct(&self) -> std::process::Command {
        let mut direct = std::process::Command::new(&self.program);
        direct.args(&self.args).current_dir(&self.dir).env_clear().envs(&self.env);
        direct
    }
}

/// What a command needs beyond the system's folders and its layer.
#[derive(Clone, Debug, Default)]
pub struct Access {
    /// Toolchains and package caches, seen read-only at their own paths. The home folder itself is never shown.
    pub read: Vec<PathBuf>,
    /// Only for installing dependencies, never for tests. With it come the user's routes to a registry.
    pub network: bool,
}

/// What the user has allowed one project's runs beyond the policy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Exceptions {
    /// TCP ports of the host's loopback.
    pub ports: Vec<u16>,
    /// Seen read-only, at their own paths.
    pub folders: Vec<PathBuf>,
    /// Passed on from the user's environment.
    pub variables: Vec<String>,
}

/// Limits on one process tree. Time is limited by whoever waits for it.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub memory_bytes: u64,
    pub processes: usize,
    /// What a run may add to its layer.
    pub disk_bytes: u64,
    /// Run at a low priority.
    pub background: bool,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { memory_bytes: 4 << 30, processes: 512, disk_bytes: 4 << 30, background: false }
    }
}

/// One step in building the file system that a run sees. Later mounts cover earlier ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Mount {
    Read {
        from: PathBuf,
        at: PathBuf,
    },
    Write {
        from: PathBuf,
        at: PathBuf,
    },
    /// An empty folder in place of what is there.
    Hide(PathBuf),
    /// Writable, but the writes vanish.
    Throwaway(PathBuf),
    Overlay {
        lower: PathBuf,
        upper: PathBuf,
        work: PathBuf,
        at: PathBuf,
    },
}

impl Mount {
    pub fn read(path: &Path) -> Mount {
        Mount::Read { from: path.to_owned(), at: path.to_owned() }
    }

    pub fn write(path: &Path) -> Mount {
        Mount::Write { from: path.to_owned(), at: path.to_owned() }
    }
}

/// All that a back end is told about one run.
pub(crate) struct Policy<'a> {
    pub mounts: &'a [Mount],
    pub network: bool,
    /// The host's ports that are allowed without the network.
    pub ports: &'a [u16],
    pub limits: Limits,
}

/// For a back end that cannot mount, where everything is used at its place on the host.
impl Policy<'_> {
    pub fn readable(&self) -> impl Iterator<Item = &Path> {
        self.mounts.iter().filter_map(|mount| if let Mount::Read { from, .. } = mount { Some(&**from) } else { None })
    }

    pub fn writable(&self) -> impl Iterator<Item = &Path> {
        self.mounts.iter().filter_map(|mount| if let Mount::Write { from, .. } = mount { Some(&**from) } else { None })
    }

    pub fn hidden(&self) -> impl Iterator<Item = &Path> {
        self.mounts.iter().filter_map(|mount| if let Mount::Hide(at) = mount { Some(&**at) } else { None })
    }
}
