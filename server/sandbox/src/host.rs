//! The user's environment, and what of it is not for project code.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// A value, so that nothing else reads the process's own environment.
#[derive(Clone, Debug, Default)]
pub struct Host {
    pub env: BTreeMap<String, String>,
}

impl Host {
    pub fn current() -> Host {
        let unicode =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Host { env: unicode.collect() }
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

    /// The variables that a run inherits. But for the `allowed` ones, none holds a secret or points at the user's data.
    pub fn inherited<'a>(&'a self, allowed: &'a [String]) -> impl Iterator<Item = (&'a String, &'a String)> {
        const KEPT: [&str; 7] = ["PATH", "LANG", "LANGUAGE", "TZ", "USER", "LOGNAME", "CI"];
        self.env
            .iter()
            .filter(|(name, _)| KEPT.contains(&name.as_str()) || name.starts_with("LC_") || allowed.contains(name))
    }

    /// Whether showing `path` to project code would show the home folder or the keys kept there.
    pub fn is_private(&self, path: &Path) -> bool {
        const KEYS: [&str; 7] = [".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config"];
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let home = real(&self.home());
        let path = real(path);
        // Version managers keep toolchains below .config, so only the folder as a whole is private.
        let holds_keys =
            |name: &&str| if *name == ".config" { path == home.join(name) } else { path.starts_with(home.join(name)) };
        home.starts_with(&path) || KEYS.iter().any(holds_keys)
    }
}
