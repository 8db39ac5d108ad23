//! Finds the interpreter that the user's own terminal would run the tests with, and says why it is that one.

use std::cmp::Reverse;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use lazy_regex::regex;
use redgreen_sandbox::Host;
use sha2::{Digest, Sha256};

use super::command::Invocation;
use super::environment::Environment;
use super::{entries, name_of, read, shown_path};
use crate::error::RunnerError;

const OLDEST: (u32, u32) = (3, 9);

struct Search<'a> {
    host: &'a Host,
    workspace: &'a Path,
    /// The project's folder.
    folder: &'a Path,
}

pub(super) fn find(
    host: &Host,
    workspace: &Path,
    folder: &Path,
    invocation: &Invocation,
) -> Result<Environment, RunnerError> {
    let search = Search { host, workspace, folder };
    let unknown =
        |what: &str| RunnerError::Settings(format!("`command` names {what}, which cannot be found; correct it"));
    let environment = match (&invocation.program, &invocation.conda) {
        (Some(program), _) => search.named(program).ok_or_else(|| unknown(program))?,
        (_, Some(name)) => search.conda_named(name, "`command`").ok_or_else(|| unknown(name))?,
        _ => search
            .managed()
            .or_else(|| search.on_path(&["python3", "python", "pytest"]))
            .ok_or_else(|| RunnerError::Setup("there is no Python on PATH; install Python 3.9 or later".to_owned()))?,
    };
    let python = shown_path(&environment.python, folder);
    if !environment.python.is_file() {
        return Err(RunnerError::Setup(format!(
            "{python} leads to an interpreter that is no longer there; create the environment again"
        )));
    }
    match environment.version() {
        Some((major, minor)) if (major, minor) < OLDEST => Err(RunnerError::Setup(format!(
            "{python} is Python {major}.{minor}; use an environment with Python {}.{} or later",
            OLDEST.0, OLDEST.1
        ))),
        _ => Ok(environment),
    }
}

impl Search<'_> {
    /// The environment that belongs to the project, or that the user has activated.
    fn managed(&self) -> Option<Environment> {
        let variable = |name: &str, reason: &str| {
            Environment::at(&self.folder.join(self.host.var(name)?), format!("{reason} ({name})"))
        };
        variable("UV_PROJECT_ENVIRONMENT", "it is uv's environment for the project")
            .or_else(|| self.own())
            .or_else(|| variable("VIRTUAL_ENV", "it is the active virtual environment"))
            .or_else(|| self.poetry())
            .or_else(|| self.conda_file())
            .or_else(|| self.of_tools())
            .or_else(|| variable("CONDA_PREFIX", "it is the active conda environment"))
    }

    /// One in the project's folder or above it, as far as a checkout or a uv workspace reaches.
    fn own(&self) -> Option<Environment> {
        let belongs = |dir: &&Path| {
            dir.starts_with(self.workspace) || dir.join("pyproject.toml").is_file() || dir.join(".git").exists()
        };
        let active = self.host.var("VIRTUAL_ENV").and_then(|dir| Path::new(dir).canonicalize().ok());
        let home = self.host.home();
        let dirs = self.folder.ancestors().filter(|dir| *dir == self.folder || !home.starts_with(dir));
        for dir in dirs.filter(belongs) {
            let mut found = entries(dir);
            found.push(dir.join(".pixi/envs/default"));
            found.retain(|prefix| prefix.join("pyvenv.cfg").is_file() || prefix.join("conda-meta").is_dir());
            found.sort_by_key(|prefix| {
                (prefix.canonicalize().ok() != active, name_of(prefix) != ".venv", name_of(prefix) != "venv")
            });
            let environment = |prefix: &PathBuf| {
                let shown = prefix.strip_prefix(self.workspace).unwrap_or(prefix).display();
                Environment::at(prefix, format!("{shown} is the project's own environment"))
            };
            if let Some(best) = self.best(found.iter().filter_map(environment)) {
                return Some(best);
            }
        }
        None
    }

    /// The first that has pytest, else Django, else the first.
    fn best(&self, environments: impl Iterator<Item = Environment>) -> Option<Environment> {
        let mut environments: Vec<Environment> = environments.collect();
        if environments.len() <= 1 {
            return environments.pop();
        }
        let with = |package: &str| environments.iter().position(|it| it.has(self.host, package));
        let choice = with("pytest").or_else(|| with("django"));
        Some(environments.swap_remove(choice.unwrap_or(0)))
    }

    /// Poetry names an environment `<project>-<hash of its folder>-py<version>`, and notes the one in use.
    fn poetry(&self) -> Option<Environment> {
        let settings_dir = self.host.var("POETRY_CONFIG_DIR").map(PathBuf::from);
        let settings_dir = settings_dir.unwrap_or_else(|| self.host.xdg("XDG_CONFIG_HOME", ".config").join("pypoetry"));
        let settings: toml::Table = read(&settings_dir.join("config.toml")).parse().unwrap_or_default();
        let setting = |variable: &str, value: Option<&toml::Value>| {
            self.host.var(variable).or_else(|| value?.as_str()).map(PathBuf::from).filter(|dir| dir.is_absolute())
        };
        let cache = setting("POETRY_CACHE_DIR", settings.get("cache-dir"));
        let cache = cache.unwrap_or_else(|| self.host.xdg("XDG_CACHE_HOME", ".cache").join("pypoetry"));
        let dir = setting("POETRY_VIRTUALENVS_PATH", settings.get("virtualenvs").and_then(|table| table.get("path")));
        let dir = dir.unwrap_or_else(|| cache.join("virtualenvs"));

        let hash = &self.folder_hash();
        let in_use: toml::Table = read(&dir.join("envs.toml")).parse().unwrap_or_default();
        let version =
            in_use.iter().find(|(name, _)| name.ends_with(hash)).and_then(|(_, it)| it.get("minor")?.as_str());
        let mark = format!("-{hash}-py{}", version.unwrap_or_default());
        let found = entries(&dir).into_iter().filter(|prefix| name_of(prefix).contains(&mark));
        self.best(
            found.filter_map(|prefix| Environment::at(&prefix, "it is Poetry's environment for the project".into())),
        )
    }

    /// As Poetry and Hatch make it.
    fn folder_hash(&self) -> String {
        URL_SAFE.encode(Sha256::digest(self.folder.as_os_str().as_bytes()))[..8].to_owned()
    }

    /// One that Hatch, tox or nox has made for the tests. They also make some for linters and docs.
    fn of_tools(&self) -> Option<Environment> {
        let data = self.host.var("HATCH_DATA_DIR").map(PathBuf::from);
        let data = data.unwrap_or_else(|| self.host.xdg("XDG_DATA_HOME", ".local/share").join("hatch"));
        let projects = entries(&data.join("env/virtual"));
        let mut places: Vec<(&str, PathBuf)> =
            projects.iter().map(|dir| ("Hatch", dir.join(self.folder_hash()))).collect();
        places.extend([("tox", self.folder.join(".tox")), ("nox", self.folder.join(".nox"))]);
        let mut found = Vec::new();
        for (tool, place) in places {
            for prefix in entries(&place) {
                let name = name_of(&prefix);
                let is_named_so = regex!(r"^(py|pypy)?[\d.]*($|-)|test").is_match(name);
                let environment = Environment::at(&prefix, format!("it is {tool}'s environment {name}"));
                let environment = environment.filter(|it| is_named_so || it.has(self.host, "pytest"));
                found.extend(
                    environment.map(|it| (!is_named_so, Reverse(it.version()), Environment { has_copy: true, ..it })),
                );
            }
        }
        found.sort_by_key(|(is_other, version, _)| (*is_other, *version));
        self.best(found.into_iter().map(|(.., environment)| environment))
    }

    fn conda_file(&self) -> Option<Environment> {
        let dirs = self.folder.ancestors().take_while(|dir| dir.starts_with(self.workspace));
        dirs.flat_map(|dir| ["environment.yml", "environment.yaml"].map(|name| dir.join(name))).find_map(|file| {
            let text = read(&file);
            let name = text.lines().find_map(|line| line.strip_prefix("name:"))?.split('#').next()?;
            self.conda_named(name.trim().trim_matches(['"', '\'']), name_of(&file))
        })
    }

    /// Conda lists the environments that it has made; mamba keeps them below its root.
    fn conda_named(&self, name: &str, source: &str) -> Option<Environment> {
        let home = self.host.home();
        let mut known: Vec<PathBuf> = self.host.var("CONDA_PREFIX").map(PathBuf::from).into_iter().collect();
        known.extend(read(&home.join(".conda/environments.txt")).lines().map(PathBuf::from));
        let usual = [".conda", "miniconda3", "anaconda3", "miniforge3", "micromamba", ".local/share/mamba"];
        let roots = self.host.var("MAMBA_ROOT_PREFIX").map(PathBuf::from).into_iter();
        known.extend(roots.chain(usual.map(|dir| home.join(dir))).flat_map(|root| entries(&root.join("envs"))));
        known.retain(|prefix| name_of(prefix) == name);
        known.push(self.folder.join(name));
        let prefix = known.iter().find(|prefix| prefix.join("conda-meta").is_dir())?;
        Environment::at(prefix, format!("{source} names the conda environment {name}"))
    }

    /// A bare name means what it would with the project's environment active.
    fn named(&self, program: &str) -> Option<Environment> {
        let reason = format!("`command` names {program}");
        if program.contains('/') {
            let path: PathBuf = self.folder.join(program).components().collect();
            if !path.exists() {
                return None;
            }
            return self.behind(&path).map(|python| Environment::new(python, reason));
        }
        let has_it = |it: &Environment| !program.starts_with("python3.") || it.python.with_file_name(program).exists();
        let environment = self.managed().filter(has_it).or_else(|| self.on_path(&[program]))?;
        Some(Environment { reason: format!("{reason}, and {}", environment.reason), ..environment })
    }

    fn on_path(&self, names: &[&str]) -> Option<Environment> {
        self.best(names.iter().filter_map(|name| {
            let found = self.host.which(name)?;
            let python = self.behind(&found)?;
            let how = if python == found { "is" } else { "leads to it and is" };
            Some(Environment::new(python, format!("{} {how} the first {name} on PATH", found.display())))
        }))
    }

    /// The interpreter that a program starts: itself, the one that a shim selects, or the one in its first line.
    fn behind(&self, program: &Path) -> Option<PathBuf> {
        let dir = program.parent()?;
        if name_of(dir) == "shims" {
            return self.behind(&self.shimmed(dir.parent()?, program)?);
        }
        if name_of(program).starts_with("python") || name_of(program).starts_with("pypy") {
            return Some(program.to_owned());
        }
        let script = read(program);
        let first = script.lines().next()?.strip_prefix("#!")?.split_whitespace().next().map(PathBuf::from);
        let beside = || Some(Environment::at(program.canonicalize().ok()?.parent()?.parent()?, String::new())?.python);
        first.filter(|python| name_of(python).starts_with("python")).or_else(beside)
    }

    /// What a shim of pyenv, asdf or mise would start; the next program on PATH for the version `system`.
    fn shimmed(&self, root: &Path, shim: &Path) -> Option<PathBuf> {
        let in_folder = |dir: &Path| {
            let tools = read(&dir.join(".tool-versions"));
            let listed = tools.lines().find_map(|line| line.strip_prefix("python ")).unwrap_or_default();
            [read(&dir.join(".python-version")), listed.to_owned()].into_iter().find(|text| !text.trim().is_empty())
        };
        let chosen = self.host.var("PYENV_VERSION").map(|versions| versions.replace(':', " "));
        let chosen = chosen.or_else(|| self.folder.ancestors().find_map(in_folder));
        let chosen = chosen.unwrap_or_else(|| read(&root.join("version")));
        let installed = [entries(&root.join("versions")), entries(&root.join("installs/python"))].concat();
        let numbers =
            |dir: &&PathBuf| name_of(dir).split('.').map(|part| part.parse().ok()).collect::<Vec<Option<u32>>>();
        let program = |version: &str| {
            let fits = |dir: &&PathBuf| format!("{}.", name_of(dir)).starts_with(&format!("{version}."));
            Some(installed.iter().filter(fits).max_by_key(numbers)?.join("bin").join(name_of(shim)))
        };
        chosen.split_whitespace().filter_map(program).find(|program| program.is_file()).or_else(|| {
            let dirs = std::env::split_paths(self.host.var("PATH")?)
                .filter(|dir| dir.is_absolute() && name_of(dir) != "shims");
            dirs.map(|dir| dir.join(name_of(shim))).find(|program| program.is_file())
        })
    }
}
