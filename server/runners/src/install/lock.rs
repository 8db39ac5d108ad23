//! The package managers that keep a lock file, and their commands.
//!
//! Invariant: no command runs a package's install script, or builds a package from source.

use redgreen_core::RelPath;
use redgreen_syntax::Ecosystem;

use super::npm;
use crate::node::NPM_INSTALL_FLAGS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locker {
    Npm,
    Pnpm,
    Yarn,
    Uv,
    Poetry,
}

/// What one of its commands is to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Task {
    /// Brings the lock file up to date with the manifest.
    Lock,
    /// Installs what is locked, and fails if the manifest says otherwise.
    Install,
}

impl Locker {
    /// The one that has locked a project with these files. npm also serves one without a lock file.
    pub fn of(ecosystem: Ecosystem, has: impl Fn(&RelPath) -> bool) -> Option<Locker> {
        let found = |lockers: [Locker; 2]| lockers.into_iter().find(|locker| has(&locker.file()));
        match ecosystem {
            Ecosystem::Node => found([Locker::Pnpm, Locker::Yarn]).or(Some(Locker::Npm)),
            Ecosystem::Python => found([Locker::Uv, Locker::Poetry]),
            Ecosystem::Java => None,
        }
    }

    pub fn file(self) -> RelPath {
        let name = match self {
            Locker::Npm => npm::LOCK_FILE,
            Locker::Pnpm => "pnpm-lock.yaml",
            Locker::Yarn => "yarn.lock",
            Locker::Uv => "uv.lock",
            Locker::Poetry => "poetry.lock",
        };
        RelPath::new(name).unwrap_or_default()
    }

    pub(super) fn program(self) -> &'static str {
        match self {
            Locker::Npm => "npm",
            Locker::Pnpm => "pnpm",
            Locker::Yarn => "yarn",
            Locker::Uv => "uv",
            Locker::Poetry => "poetry",
        }
    }

    /// `lock` is the text of the lock file, if there is one.
    pub(super) fn arguments(self, task: Task, lock: Option<&str>) -> Vec<&'static str> {
        let is_classic = lock.is_some_and(|lock| !lock.contains("__metadata"));
        let (words, safe): (&[&str], &[&str]) = match (self, task) {
            (Locker::Npm, Task::Lock) => (&["install", "--package-lock-only"], &NPM_INSTALL_FLAGS),
            (Locker::Npm, Task::Install) => (if lock.is_some() { &["ci"] } else { &["install"] }, &NPM_INSTALL_FLAGS),
            (Locker::Pnpm, Task::Lock) => {
                (&["install", "--lockfile-only", "--no-frozen-lockfile"], &["--ignore-scripts"])
            }
            (Locker::Pnpm, Task::Install) => {
                (&["install", "--frozen-lockfile", "--package-import-method=copy"], &["--ignore-scripts"])
            }
            (Locker::Yarn, Task::Lock) if is_classic => (&["install"], &["--ignore-scripts"]),
            (Locker::Yarn, Task::Install) if is_classic => (&["install", "--frozen-lockfile"], &["--ignore-scripts"]),
            (Locker::Yarn, Task::Lock) => (&["install", "--no-immutable"], &["--mode=update-lockfile"]),
            (Locker::Yarn, Task::Install) => (&["install", "--immutable"], &["--mode=skip-build"]),
            (Locker::Uv, Task::Lock) => (&["lock"], &["--no-build"]),
            (Locker::Uv, Task::Install) => {
                (&["sync", "--locked", "--inexact", "--no-install-workspace"], &["--no-build"])
            }
            (Locker::Poetry, Task::Lock) => (&["lock", "--no-interaction"], &[]),
            (Locker::Poetry, Task::Install) => (&["install", "--no-interaction"], &["--no-root"]),
        };
        [words, safe].concat()
    }

    pub(super) fn variables(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Locker::Npm | Locker::Pnpm => &[],
            Locker::Yarn => &[("YARN_NODE_LINKER", "node-modules")],
            Locker::Uv => &[("UV_PYTHON_DOWNLOADS", "never"), ("UV_LINK_MODE", "copy")],
            Locker::Poetry => &[("POETRY_INSTALLER_ONLY_BINARY", ":all:"), ("POETRY_KEYRING_ENABLED", "false")],
        }
    }

    /// The version that the project's own code gets, by the text of the lock file.
    pub fn locked_version(self, lock: &str, name: &str) -> Option<String> {
        let quoted = regex::escape(name);
        let pattern = match self {
            Locker::Npm => return npm::locked_version(lock.as_bytes(), name),
            Locker::Pnpm => format!(r"(?m)^ +'?{quoted}'?:\s+specifier: .*\s+version: ([\w.+-]+)"),
            Locker::Yarn => format!(r#"(?m)^"?{quoted}@.*\s+version:? "?([\w.+-]+)"#),
            Locker::Uv | Locker::Poetry => format!(r#"(?mi)^name = "{quoted}"\s+version = "([\w.+!-]+)""#),
        };
        Some(regex::Regex::new(&pattern).ok()?.captures(lock)?[1].to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_read_from_each_lock_file() {
        for (locker, lock) in [
            (
                Locker::Pnpm,
                "    dependencies:\n      xa:\n        specifier: x\n        version: 9.0.0\n      a:\n        specifier: x\n        version: 1.2.3(b@1)\n",
            ),
            (Locker::Yarn, "\"xa@npm:x\":\n  version: 9.0.0\n\n\"a@npm:x\":\r\n  version: 1.2.3\n"),
            (Locker::Yarn, "a@^1.0.0, a@x:\n  version \"1.2.3\"\n"),
            (Locker::Uv, "[[package]]\nname = \"a\"\nversion = \"1.2.3\"\n"),
        ] {
            assert_eq!(locker.locked_version(lock, "a").as_deref(), Some("1.2.3"), "{lock}");
            assert_eq!(locker.locked_version(lock, "b"), None);
        }
    }
}
