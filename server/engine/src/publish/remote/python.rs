//! Gives a cloned Python project a virtual environment with what it declares. The other runners install on demand.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use redgreen_core::words::brief;
use redgreen_core::{Patch, RelPath, SourceText, Stage};
use redgreen_sandbox::{Host, Layer, Mirror, entries};
use toml::Value;

use crate::error::EngineError;
use crate::project::install::{Installer, activate};
use crate::project::pyproject::Pyproject;
use crate::request::Job;
use crate::settings::cache_dir;

/// The names under which projects list what their tests need. The second set counts only where the first is absent.
const FOR_TESTS: [&[&str]; 2] = [&["test", "tests", "testing"], &["dev"]];
const ABOUT: &str = "import importlib.util as u, sys; print(sys.base_prefix, \
    getattr(sys, '_base_executable', sys.executable), u.find_spec('pytest') is not None, sep='\\n')";

pub(super) fn install(job: &mut Job) -> Result<(), EngineError> {
    let settings = job.settings()?;
    let sandbox = job.sandbox(&settings, &cache_dir(&job.host))?;
    let mirror = Arc::new(Mirror::open(&sandbox, &job.canonical_root()?, &job.cancel)?);
    if !mirror.files().iter().any(|file| file.extension() == Some("py") && file.name().contains("test")) {
        return Ok(());
    }
    let read = |name: &str| Some(SourceText::decode(&mirror.read(&RelPath::new(name).ok()?)?).as_str().to_owned());
    let wanted = requirements(&read);
    let Some((prefix, python, has_pytest)) = interpreter(&job.host) else { return Ok(()) };
    if wanted.is_empty() && has_pytest {
        return Ok(());
    }

    job.events.stage(Stage::Install);
    let layer = Layer::new(&sandbox, &mirror, &Patch::default(), true, false)?;
    let installer = Installer { job, layer: &layer, limits: settings.limits, toolchains: vec![prefix] };
    let (root, venv) = (&layer.paths().root, installer.pip(&python, &wanted)?.map_err(|refusal| failed(&refusal))?);
    keep_generated(&layer, &mirror);
    if root != mirror.root() {
        relocate(&venv, root, mirror.root());
    }
    activate(&mut job.host, &venv);
    Ok(())
}

/// The user's own Python: its installation, its program, and whether it has pytest. It is asked outside the clone.
fn interpreter(host: &Host) -> Option<(PathBuf, PathBuf, bool)> {
    let active = host.var("VIRTUAL_ENV").map(|dir| Path::new(dir).join("bin/python"));
    let mut command = std::process::Command::new(active.or_else(|| host.which("python3"))?);
    let output = command.args(["-c", ABOUT]).current_dir("/").env_clear().envs(&host.env).output().ok()?;
    let [prefix, python, pytest] = str::from_utf8(&output.stdout).ok()?.lines().collect::<Vec<_>>()[..] else {
        return None;
    };
    Some((prefix.into(), Path::new(python).canonicalize().ok()?, pytest == "True"))
}

fn failed(refusal: &str) -> EngineError {
    EngineError::Setup(format!(
        "cannot install the project's Python dependencies ({}); clone it yourself, set up its environment, and run \
         redgreen there",
        brief(refusal, 200)
    ))
}

/// An editable install leaves files in the tree that imports need, such as a version module or a built extension.
fn keep_generated(layer: &Layer, mirror: &Mirror) {
    let is_needed = |file: &RelPath| {
        matches!(file.extension(), Some("py" | "so")) && !file.as_str().starts_with("build/") && !mirror.has(file)
    };
    for file in layer.written(&Patch::default(), &|file| is_needed(file) && mirror.can_write(file)) {
        let from = file.under(&layer.tree());
        // What cannot be copied shows as a failed import.
        if from.is_file() && fs::create_dir_all(file.parent().under(mirror.root())).is_ok() {
            let _ = fs::copy(from, file.under(mirror.root()));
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
        {
            let _ = fs::write(&file, text.replace(&*from.to_string_lossy(), &to.to_string_lossy()));
        }
    }
}

/// The arguments for `pip install`; none if the project declares nothing.
fn requirements(read: &dyn Fn(&str) -> Option<String>) -> Vec<String> {
    let manifest = read("pyproject.toml").and_then(|text| Pyproject::parse(&text)).unwrap_or_default();
    let for_tests = |name: &str| {
        let files = ["requirements-{}.txt", "requirements_{}.txt", "{}-requirements.txt", "requirements/{}.txt"];
        let files = files.into_iter().chain(["{}/requirements.txt"]).map(|file| file.replace("{}", name));
        let mut found: Vec<String> =
            files.filter(|file| read(file).is_some()).map(|file| format!("-r{file}")).collect();
        found.extend([manifest.group(name), manifest.poetry_group(name)].concat());
        (found, manifest.extra(name).map(|_| name.to_owned()))
    };
    let declared = FOR_TESTS.iter().map(|names| names.iter().map(|name| for_tests(name)).collect::<Vec<_>>());
    let mut declared = declared.filter(|set| set.iter().any(|(found, extra)| !found.is_empty() || extra.is_some()));
    let (found, extras): (Vec<_>, Vec<_>) = declared.next().unwrap_or_default().into_iter().unzip();
    let mut extras: Vec<String> = extras.into_iter().flatten().collect();

    let mut wanted: Vec<String> =
        read("requirements.txt").map(|_| "-rrequirements.txt".to_owned()).into_iter().collect();
    wanted.extend(found.concat());
    let has_setup = read("setup.py").is_some();
    let is_application = manifest.at(&["tool", "poetry", "package-mode"]).and_then(Value::as_bool) == Some(false);
    if has_setup || (manifest.at(&["build-system"]).is_some() && !is_application) {
        if has_setup && extras.is_empty() {
            // Only running it would tell its extras, and pip merely warns of an unknown one.
            extras.extend(FOR_TESTS[0].iter().map(|name| (*name).to_owned()));
        }
        wanted.push(if extras.is_empty() { "-e.".to_owned() } else { format!("-e.[{}]", extras.join(",")) });
    } else {
        wanted.extend(manifest.dependencies());
        wanted.extend(extras.iter().filter_map(|name| manifest.extra(name)).flatten());
    }
    wanted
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
