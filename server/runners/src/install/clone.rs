//! Gives a cloned Python project a virtual environment with what it declares. The other runners install on demand.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use redgreen_core::words::brief;
use redgreen_core::{Patch, RelPath, SourceText};
use redgreen_sandbox::{Host, Layer, Mirror, Sandbox, entries};
use tracing::{debug, warn};

use super::failure::InstallError;
use super::installer::Installer;
use super::pip;
use crate::error::RunnerError;
use crate::manifests::Pyproject;

/// The names under which projects list what their tests need.
const TEST_GROUPS: [&str; 3] = ["test", "tests", "testing"];
/// It counts only where those are absent.
const DEVELOPMENT_GROUP: &str = "dev";
/// The files that may list a group, whose name takes the place of the braces.
const GROUP_FILES: [&str; 5] =
    ["requirements-{}.txt", "requirements_{}.txt", "{}-requirements.txt", "requirements/{}.txt", "{}/requirements.txt"];
const ABOUT_PYTHON: &str = "import importlib.util as u, sys; print(sys.base_prefix, \
    getattr(sys, '_base_executable', sys.executable), u.find_spec('pytest') is not None, sep='\\n')";

/// What has to be installed before the tests of a new clone can run.
pub struct CloneInstall {
    python: UserPython,
    /// For `pip install`.
    arguments: Vec<String>,
}

/// The Python of the user's terminal.
struct UserPython {
    installation: PathBuf,
    program: PathBuf,
    has_pytest: bool,
}

impl CloneInstall {
    /// `None` if there is nothing to install, or no Python to do it with.
    pub fn plan(mirror: &Mirror, host: &Host) -> Option<CloneInstall> {
        if !mirror.files().iter().any(|file| file.extension() == Some("py") && file.name().contains("test")) {
            return None;
        }
        let read = |name: &str| Some(SourceText::decode(&mirror.read(&RelPath::new(name).ok()?)?).as_str().to_owned());
        let arguments = requirements(&read);
        let Some(python) = UserPython::ask(host) else {
            debug!("no Python answers, so nothing is installed for the clone");
            return None;
        };
        if arguments.is_empty() && python.has_pytest {
            return None;
        }
        Some(CloneInstall { python, arguments })
    }

    /// Returns the user's environment, with the new virtual one active.
    pub fn run(
        &self,
        installer: &Installer,
        sandbox: &Arc<Sandbox>,
        mirror: &Arc<Mirror>,
    ) -> Result<Host, RunnerError> {
        let layer = Layer::new(sandbox, mirror, &Patch::default(), true, false)?;
        let toolchains = std::slice::from_ref(&self.python.installation);
        let venv = match pip::install(installer, &layer, &self.python.program, toolchains, &self.arguments) {
            Ok(venv) => venv,
            Err(InstallError::Runner(error)) => return Err(error),
            Err(InstallError::Failed(why)) => {
                return Err(RunnerError::Setup(format!(
                    "cannot install the project's Python dependencies ({}); clone it yourself, set up its environment, \
                     and run redgreen there",
                    brief(&why, 200)
                )));
            }
        };
        keep_generated(&layer, mirror);
        if layer.paths().root != mirror.root() {
            relocate(&venv, &layer.paths().root, mirror.root());
        }
        Ok(pip::activated(installer.host, &venv))
    }
}

impl UserPython {
    /// It is asked outside the clone.
    fn ask(host: &Host) -> Option<UserPython> {
        let active = host.var("VIRTUAL_ENV").map(|dir| Path::new(dir).join("bin/python"));
        let mut command = std::process::Command::new(active.or_else(|| host.which("python3"))?);
        let output = command.args(["-c", ABOUT_PYTHON]).current_dir("/").env_clear().envs(&host.env).output().ok()?;
        let [installation, program, pytest] = str::from_utf8(&output.stdout).ok()?.lines().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let program = Path::new(program).canonicalize().ok()?;
        Some(UserPython { installation: installation.into(), program, has_pytest: pytest == "True" })
    }
}

/// An editable install leaves files in the tree that imports need, such as a version module or a built extension.
fn keep_generated(layer: &Layer, mirror: &Mirror) {
    let is_needed = |file: &RelPath| {
        matches!(file.extension(), Some("py" | "so")) && !file.as_str().starts_with("build/") && !mirror.has(file)
    };
    for file in layer.written(&Patch::default(), &|file| is_needed(file) && mirror.can_write(file)) {
        let from = file.under(&layer.tree());
        if !from.is_file() {
            continue;
        }
        let folder = fs::create_dir_all(file.parent().under(mirror.root()));
        // What cannot be copied shows as a failed import.
        if let Err(error) = folder.and_then(|()| fs::copy(from, file.under(mirror.root()))) {
            warn!(%file, %error, "cannot keep a file that the install has generated");
        }
    }
}

/// A sandbox that cannot mount has installed the layer's copy, which is about to go.
fn relocate(venv: &Path, from: &Path, to: &Path) {
    let is_pointer = |name: &str| name.ends_with(".pth") || (name.contains("editable") && name.ends_with(".py"));
    for file in entries(&venv.join("lib")).iter().flat_map(|lib| entries(&lib.join("site-packages"))) {
        // The installer could have left a link to anywhere.
        let is_own = file.is_file() && file.canonicalize().is_ok_and(|real| real == file);
        if is_own
            && file.file_name().and_then(|name| name.to_str()).is_some_and(is_pointer)
            && let Ok(text) = fs::read_to_string(&file)
            && let Err(error) = fs::write(&file, text.replace(&*from.to_string_lossy(), &to.to_string_lossy()))
        {
            warn!(file = %file.display(), %error, "cannot point an editable install at the clone");
        }
    }
}

/// What a project lists under some names.
#[derive(Default)]
struct Listed {
    /// For `pip install`.
    arguments: Vec<String>,
    /// Those of the names that are extras of the project's own package.
    extras: Vec<&'static str>,
}

fn listed_under(names: &[&'static str], pyproject: &Pyproject, read: &dyn Fn(&str) -> Option<String>) -> Listed {
    let mut listed = Listed::default();
    for &name in names {
        for file in GROUP_FILES.map(|file| file.replace("{}", name)) {
            if read(&file).is_some() {
                listed.arguments.push(format!("-r{file}"));
            }
        }
        listed.arguments.extend(pyproject.group(name));
        listed.arguments.extend(pyproject.poetry_group(name));
        if pyproject.extra(name).is_some() {
            listed.extras.push(name);
        }
    }
    listed
}

/// The arguments for `pip install`; none if the project declares nothing.
fn requirements(read: &dyn Fn(&str) -> Option<String>) -> Vec<String> {
    let pyproject = read("pyproject.toml").and_then(|text| Pyproject::parse(&text)).unwrap_or_default();
    let mut for_tests = listed_under(&TEST_GROUPS, &pyproject, read);
    if for_tests.arguments.is_empty() && for_tests.extras.is_empty() {
        for_tests = listed_under(&[DEVELOPMENT_GROUP], &pyproject, read);
    }
    let mut extras = for_tests.extras;

    let mut arguments = Vec::new();
    if read("requirements.txt").is_some() {
        arguments.push("-rrequirements.txt".to_owned());
    }
    arguments.extend(for_tests.arguments);
    let has_setup = read("setup.py").is_some();
    if has_setup && extras.is_empty() {
        // Only running it would tell its extras, and pip merely warns of an unknown one.
        extras.extend(TEST_GROUPS);
    }
    if has_setup || pyproject.is_package() {
        arguments.push(if extras.is_empty() { "-e.".to_owned() } else { format!("-e.[{}]", extras.join(",")) });
    } else {
        arguments.extend(pyproject.dependencies());
        arguments.extend(extras.iter().filter_map(|name| pyproject.extra(name)).flatten());
    }
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_project_declares_for_its_tests_is_installed() {
        let extras = "[project]\ndependencies = ['a']\n[project.optional-dependencies]\ntests = ['b']\ndev = ['c']\n";
        let packaged = format!("{extras}[build-system]\n");
        let groups = "[dependency-groups]\ndev = ['a>1', '--user', {include-group = 'x'}]\nx = ['b']";
        for (files, want) in [
            (&[("pyproject.toml", "[project]\nname = 'shop'")][..], ""),
            (&[("pyproject.toml", "not toml")], ""),
            (&[("pyproject.toml", extras)], "a b"),
            (&[("pyproject.toml", &packaged)], "-e.[tests]"),
            (&[("pyproject.toml", groups)], "a>1 b"),
            (&[("pyproject.toml", "[tool.poetry.group.test.dependencies]\nmock = '^5'")], "mock"),
            (&[("setup.py", ""), ("requirements-dev.txt", "")], "-rrequirements-dev.txt -e.[test,tests,testing]"),
            (
                &[("requirements.txt", ""), ("requirements/test.txt", ""), ("requirements/dev.txt", "")],
                "-rrequirements.txt -rrequirements/test.txt",
            ),
        ] {
            let read = |name: &str| files.iter().find(|(file, _)| *file == name).map(|(_, text)| (*text).to_owned());
            assert_eq!(requirements(&read).join(" "), want, "{files:?}");
        }
    }
}
