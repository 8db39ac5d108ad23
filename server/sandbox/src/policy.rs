//! What a run may see and use, stated once for every back end.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The user's environment. It is a value so that nothing else reads the process's own.
#[derive(Clone, Debug, Default)]
pub struct Host {
    pub env: BTreeMap<String, String>,
}

impl Host {
    pub fn current() -> Host {
        let unicode = |(name, value): (OsString, OsString)| Some((name.into_string().ok()?, value.into_string().ok()?));
        Host { env: std::env::vars_os().filter_map(unicode).collect() }
    }

    /// A variable that is set and not empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.env.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn home(&self) -> PathBuf {
        self.var("HOME").map(PathBuf::from).or_else(std::env::home_dir).unwrap_or_else(|| "/nonexistent".into())
    }

    /// The folder that an XDG variable names, else its default below the home folder.
    pub fn xdg(&self, variable: &str, default: &str) -> PathBuf {
        self.var(variable)
            .map(PathBuf::from)
            .filter(|dir| dir.is_absolute())
            .unwrap_or_else(|| self.home().join(default))
    }

    /// The first program of that name on PATH. Relative entries are passed over, as a project could fill them.
    pub fn which(&self, name: &str) -> Option<PathBuf> {
        let runs =
            |path: &PathBuf| path.metadata().is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0);
        std::env::split_paths(self.var("PATH")?).filter(|dir| dir.is_absolute()).map(|dir| dir.join(name)).find(runs)
    }

    /// The variables that every run inherits. None of them holds a secret or points at the user's data.
    pub(crate) fn inherited(&self) -> impl Iterator<Item = (&String, &String)> {
        const KEPT: [&str; 7] = ["PATH", "LANG", "LANGUAGE", "TZ", "USER", "LOGNAME", "CI"];
        self.env.iter().filter(|(name, _)| KEPT.contains(&name.as_str()) || name.starts_with("LC_"))
    }

    /// Whether showing `path` to project code would show the home folder or the keys kept there.
    pub(crate) fn is_private(&self, path: &Path) -> bool {
        const KEYS: [&str; 7] = [".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config"];
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (home, path) = (real(&self.home()), real(path));
        // Version managers keep toolchains below .config, so only the folder as a whole is private.
        let holds_keys =
            |name: &&str| if *name == ".config" { path == home.join(name) } else { path.starts_with(home.join(name)) };
        home.starts_with(&path) || KEYS.iter().any(holds_keys)
    }
}

/// A program to run in a layer. Its paths are the ones seen inside the sandbox.
#[derive(Clone, Debug, Default)]
pub struct Command {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub dir: PathBuf,
    /// Added to the reduced environment.
    pub env: BTreeMap<String, OsString>,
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
}

/// What a command needs beyond the system's folders and its layer.
#[derive(Clone, Debug, Default)]
pub struct Access {
    /// Toolchains and package caches, seen read-only at their own paths. The home folder itself is never shown.
    pub read: Vec<PathBuf>,
    /// Only for installing dependencies, never for tests.
    pub network: bool,
}

/// Limits on one process tree. Time is limited by whoever waits for it.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub memory_bytes: u64,
    pub processes: usize,
    /// What a run may add to its layer.
    pub disk_bytes: u64,
    /// Run at the lowest priority.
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
