//! A Python environment on the host: what it consists of, and how to install into it.
//!
//! Invariant: a project can write its environment's links and files, so a folder that they name is shown to the tests
//! only if it is a Python installation or a part of a Python project.

use std::path::{Path, PathBuf};

use lazy_regex::{Lazy, Regex, lazy_regex};
use redgreen_sandbox::Host;

use super::config::is_config_file;
use super::{entries, name_of, read, shell_line, shown_path};

const MAX_LINKS: usize = 16;
/// An absolute path in the finder that an editable install has generated.
static QUOTED_PATH: Lazy<Regex> = lazy_regex!(r#"['"](/[^'"\n]+)['"]"#);

#[derive(Clone, Debug)]
pub(super) struct Environment {
    /// Its links are not followed: where it is started from decides which packages it sees.
    pub python: PathBuf,
    /// Why it was chosen.
    pub reason: String,
    /// A tool has made it for its own runs, and has put a copy of the project in it.
    pub has_copy: bool,
}

impl Environment {
    pub fn new(python: PathBuf, reason: String) -> Environment {
        Environment { python, reason, has_copy: false }
    }

    /// The environment in a folder, even if its interpreter has gone.
    pub fn at(prefix: &Path, reason: String) -> Option<Environment> {
        let python = ["bin/python", "bin/python3"].iter().map(|name| prefix.join(name));
        python
            .into_iter()
            .find(|python| python.symlink_metadata().is_ok())
            .map(|python| Environment::new(python, reason))
    }

    pub fn has(&self, host: &Host, package: &str) -> bool {
        self.site_packages(host).iter().any(|dir| dir.join(package).is_dir())
    }

    /// The Python version, where a folder's name tells it.
    pub fn version(&self) -> Option<(u32, u32)> {
        let real = self.python.canonicalize().ok()?;
        let (major, minor) = name_of(&real).strip_prefix("python")?.split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    }

    /// What activating it would set.
    pub fn variables(&self, host: &Host) -> Vec<(String, String)> {
        let prefix = self.prefix();
        let mut variables = Vec::new();
        if self.is_virtual() {
            variables.push(("VIRTUAL_ENV", prefix.clone()));
        }
        if prefix.join("conda-meta").is_dir() {
            variables.push(("CONDA_PREFIX", prefix));
        }
        variables.extend(self.user_base(host).map(|base| ("PYTHONUSERBASE", base)));
        variables.into_iter().filter_map(|(name, dir)| Some((name.to_owned(), dir.to_str()?.to_owned()))).collect()
    }

    /// The environment, the installation behind it and the user's own packages.
    pub fn folders(&self, host: &Host) -> Vec<PathBuf> {
        let mut folders = self.installations();
        if self.is_virtual() && !libraries(&self.prefix()).is_empty() {
            folders.push(self.prefix());
        }
        folders.extend(self.user_base(host).iter().flat_map(|base| libraries(base)));
        // A link on the way may lie in a folder of other programs, such as `~/.local/bin`.
        if self.python.canonicalize().is_ok_and(|real| is_installation(&prefix_of(&real))) {
            folders.extend(self.links().filter(|link| !is_installation(&prefix_of(link))));
        }
        folders
    }

    /// The folders and files that editable installs import from.
    pub fn editables(&self, host: &Host) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for file in self.site_packages(host).iter().flat_map(|dir| entries(dir)) {
            let name = name_of(&file);
            if name.ends_with(".pth") {
                paths.extend(read(&file).lines().map(|line| PathBuf::from(line.trim_end())));
            } else if name.ends_with(".py") && name.starts_with('_') && name.contains("editable") {
                let text = read(&file);
                let named = QUOTED_PATH.captures_iter(&text).map(|found| PathBuf::from(&found[1]));
                paths.extend(named.map(|path| if path.is_dir() { path } else { path.with_extension("py") }));
            }
        }
        let home = host.home();
        let in_project = |real: PathBuf| {
            let mut near = real.ancestors().take(4).take_while(|dir| !home.starts_with(dir));
            near.any(|dir| entries(dir).iter().any(|file| is_config_file(name_of(file))))
        };
        paths.retain(|path| path.is_absolute() && path.canonicalize().is_ok_and(in_project));
        paths
    }

    /// The command that installs a package, for a terminal in `folder`.
    pub fn install_command(&self, folder: &Path, package: &str) -> String {
        let python = shown_path(&self.python, folder);
        let prefix = self.prefix();
        let locked = |name: &str| folder.ancestors().take(3).any(|dir| dir.join(name).is_file());
        let has_pip = libraries(&prefix).iter().any(|dir| dir.join("site-packages/pip").is_dir());
        let pip = shell_line([python.clone()]) + " -m pip install";
        let command = if self.is_virtual() && locked("poetry.lock") {
            "poetry run pip install".to_owned()
        } else if prefix.join("conda-meta").is_dir() {
            format!("conda install --prefix {}", shell_line([prefix.display().to_string()]))
        } else if self.setting("uv").is_some() {
            format!("uv pip install --python {}", shell_line([python]))
        } else if !self.is_virtual() && locked("uv.lock") {
            "uv sync && uv pip install".to_owned()
        } else if !self.is_virtual() && locked("poetry.lock") {
            "poetry install && poetry run pip install".to_owned()
        } else if !self.is_virtual() {
            shell_line([python]) + " -m venv .venv && .venv/bin/python -m pip install"
        } else if has_pip {
            pip
        } else {
            format!("{} -m ensurepip && {pip}", shell_line([python]))
        };
        format!("{command} {package}")
    }

    fn prefix(&self) -> PathBuf {
        prefix_of(&self.python)
    }

    fn is_virtual(&self) -> bool {
        self.prefix().join("pyvenv.cfg").is_file()
    }

    fn setting(&self, key: &str) -> Option<String> {
        let text = read(&self.prefix().join("pyvenv.cfg"));
        let mut pairs = text.lines().filter_map(|line| line.split_once('='));
        pairs.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim().to_owned())
    }

    fn sees_system_packages(&self) -> bool {
        !self.is_virtual() || self.setting("include-system-site-packages").is_some_and(|value| value == "true")
    }

    fn user_base(&self, host: &Host) -> Option<PathBuf> {
        let base = host.var("PYTHONUSERBASE").map_or_else(|| host.home().join(".local"), PathBuf::from);
        if self.sees_system_packages() && !libraries(&base).is_empty() { Some(base) } else { None }
    }

    /// The interpreter, and each link that it leads through.
    fn links(&self) -> impl Iterator<Item = PathBuf> {
        let next = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
        std::iter::successors(Some(self.python.clone()), next).take(MAX_LINKS)
    }

    fn installations(&self) -> Vec<PathBuf> {
        let home = self.setting("home").map(|home| Path::new(&home).join("python"));
        let programs = self.links().chain(home).chain(self.python.canonicalize());
        let mut prefixes: Vec<PathBuf> = programs.map(|program| prefix_of(&program)).collect();
        prefixes.sort();
        prefixes.dedup();
        prefixes.retain(|prefix| is_installation(prefix));
        prefixes
    }

    pub fn site_packages(&self, host: &Host) -> Vec<PathBuf> {
        let mut prefixes = vec![self.prefix()];
        if self.sees_system_packages() {
            prefixes.extend(self.installations().into_iter().flat_map(|prefix| [prefix.join("local"), prefix]));
            prefixes.extend(self.user_base(host));
        }
        prefixes.dedup();
        let libraries = prefixes.iter().flat_map(|prefix| libraries(prefix));
        libraries.flat_map(|dir| [dir.join("site-packages"), dir.join("dist-packages")]).collect()
    }
}

fn prefix_of(program: &Path) -> PathBuf {
    program.ancestors().nth(2).unwrap_or(Path::new("/")).to_owned()
}

/// The folders such as `lib/python3.12`.
fn libraries(prefix: &Path) -> Vec<PathBuf> {
    let is_library = |dir: &PathBuf| name_of(dir).starts_with("python3") || name_of(dir).starts_with("pypy3");
    entries(&prefix.join("lib")).into_iter().filter(is_library).collect()
}

fn is_installation(prefix: &Path) -> bool {
    libraries(prefix).iter().any(|dir| dir.join("os.py").is_file())
}
