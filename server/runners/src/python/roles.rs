//! Tells a Python project's tests and test settings from its code.
//!
//! Invariant: where the evidence is mixed a file is a test, as the proof then guards it.

use std::collections::BTreeSet;

use globset::{Glob, GlobSet};
use lazy_regex::regex;
use redgreen_core::RelPath;

use super::command::{Framework, Invocation};
use super::config::{Config, OWN_FILES};
use super::projects::{Project, python_files};
use crate::runner::{Context, Role};

pub(super) const TEST_FOLDERS: [&str; 2] = ["tests", "test"];
/// Folders that hold tests in some projects and code in others.
const MAYBE_TEST_FOLDERS: [&str; 4] = ["testing", "unit_tests", "unittests", "integration_tests"];
const SNAPSHOT_FOLDERS: [&str; 2] = ["__snapshots__", ".inline-snapshot"];
/// What runs write for themselves.
const CACHES: [&str; 4] = ["__pycache__", ".pytest_cache", ".hypothesis", ".benchmarks"];
/// What Python imports at start-up or in pytest's place, if it lies on the import path.
const START_UP: [&str; 2] = ["sitecustomize", "usercustomize"];
const RUNNER: [&str; 4] = ["pytest", "_pytest", "pluggy", "unittest"];

pub(super) fn defines_tests(text: &str) -> bool {
    regex!(r"(?mR)^\s*(async\s+)?def test|^\s*class Test|^test\w* =|TestCase\b.*:\s*$").is_match(text)
}

/// Whether it has a class with tests that derives from another, as all of unittest's do.
pub(super) fn defines_cases(text: &str) -> bool {
    regex!(r"(?m)^class \w+\(\s*[\w.]").is_match(text)
        && regex!(r"(?mR)^\s+(async\s+)?def test|TestCase\b").is_match(text)
}

/// File patterns as pytest reads them: one without a slash is for the name alone.
pub(super) struct Patterns {
    names: GlobSet,
    paths: GlobSet,
}

impl Patterns {
    fn new<'a>(patterns: impl Iterator<Item = &'a str>) -> Patterns {
        let (paths, names): (Vec<&str>, Vec<&str>) = patterns.partition(|pattern| pattern.contains('/'));
        let set = |patterns: Vec<&str>, prefix: &str| {
            let globs = patterns.iter().filter_map(|pattern| Glob::new(&format!("{prefix}{pattern}")).ok());
            GlobSet::new(globs).unwrap_or_default()
        };
        Patterns { names: set(names, ""), paths: set(paths, "**/") }
    }

    pub fn of_tests(config: Option<&Config>) -> Patterns {
        match config.map(|config| config.words("python_files")) {
            None | Some([]) => Patterns::new(["test_*.py", "*_test.py"].into_iter()),
            Some(patterns) => Patterns::new(patterns.iter().map(String::as_str)),
        }
    }

    /// The files in which unittest looks for tests, given its arguments.
    pub fn of_cases(args: &[String]) -> Patterns {
        let words: Vec<&str> = args.iter().flat_map(|word| word.splitn(2, '=')).collect();
        let given = words.windows(2).filter(|pair| ["-p", "--pattern"].contains(&pair[0])).map(|pair| pair[1]);
        Patterns::new(given.chain(["test*.py"]))
    }

    pub fn matches(&self, file: &RelPath) -> bool {
        self.names.is_match(file.name()) || self.paths.is_match(file.as_str())
    }
}

pub(super) struct Roles {
    dir: RelPath,
    /// The project's file that starts the runner.
    script: Option<RelPath>,
    tests: Patterns,
    doctest_files: Patterns,
    /// Files and folders that are named like tests and are not.
    shipped: BTreeSet<RelPath>,
    /// Files and folders that are not named like tests and are.
    suites: BTreeSet<RelPath>,
}

impl Roles {
    pub fn new(context: &Context, project: &Project, invocation: &Invocation) -> Roles {
        let args = &invocation.args;
        let config = project.config.clone().unwrap_or_default();
        let options: Vec<&str> =
            config.words("addopts").iter().chain(args).flat_map(|word| word.splitn(2, '=')).collect();
        let globs = options.windows(2).filter(|pair| pair[0] == "--doctest-glob").map(|pair| pair[1]);
        // Pytest collects a file that is named outright, whatever it is called: a text file as a doctest.
        let named = config.words("testpaths").iter().map(String::as_str).chain(options.iter().copied());
        let texts = named.clone().filter(|path| path.ends_with(".rst") || path.ends_with(".txt"));
        let modules = named.filter_map(|word| project.dir.join(word.split("::").next()?).ok()).filter(|file| {
            file.extension() == Some("py") && context.text(file).is_some_and(|text| defines_tests(&text))
        });
        let mut roles = Roles {
            dir: project.dir.clone(),
            script: invocation.script().and_then(|script| project.dir.join(script).ok()),
            tests: match invocation.framework {
                Framework::Pytest => Patterns::of_tests(Some(&config)),
                Framework::Unittest | Framework::Django => Patterns::of_cases(args),
            },
            doctest_files: Patterns::new(globs.chain(texts)),
            shipped: BTreeSet::new(),
            suites: modules.collect(),
        };

        let is_package = |dir: &RelPath| dir.join("__init__.py").is_ok_and(|file| context.mirror.has(&file));
        let has_own_names = ["python_functions", "python_classes"].iter().any(|key| !config.words(key).is_empty());
        let by_default = Patterns::of_tests(None);
        let mut holding_tests = BTreeSet::new();
        let files: Vec<&RelPath> = python_files(context).filter(|file| file.is_within(&project.dir)).collect();
        for &file in files.iter().filter(|file| roles.tests.matches(file)) {
            let is_named_so = by_default.matches(file) && (has_own_names || !is_package(&file.parent()));
            if is_named_so || context.text(file).is_some_and(|text| defines_tests(&text)) {
                holding_tests.extend(file.folders());
            } else {
                roles.shipped.insert(file.clone());
            }
        }
        for folder in files.iter().flat_map(|file| file.folders()).collect::<BTreeSet<_>>() {
            if holding_tests.contains(&folder) {
                if MAYBE_TEST_FOLDERS.contains(&folder.name()) {
                    roles.suites.insert(folder);
                }
            } else if folder.name() == "test" && is_package(&folder) && is_package(&folder.parent()) {
                roles.shipped.insert(folder);
            }
        }
        roles
    }

    pub fn of(&self, file: &RelPath) -> Role {
        let name = file.name();
        if file.parts().any(|part| CACHES.contains(&part)) {
            return Role::Source;
        }
        // Pytest also looks for these above the project.
        let is_near = file.is_within(&self.dir) || self.dir.is_within(&file.parent());
        let inner = file.strip(&self.dir).unwrap_or_default();
        let imported = inner.trim_start_matches("src/").split(['/', '.']).next().unwrap_or_default();
        let declares_plugins = name == "entry_points.txt" && file.parent().name().ends_with(".dist-info");
        let starts_up = START_UP.contains(&name.trim_end_matches(".py")) || START_UP.contains(&imported);
        // PyTorch names its weights `.pth` too, but only a folder on the import path has a say.
        let extends_path = file.extension() == Some("pth") && !inner.trim_start_matches("src/").contains('/');
        if self.script.as_ref() == Some(file)
            || is_near && (OWN_FILES.contains(&name) || starts_up || extends_path || declares_plugins)
            || (RUNNER.contains(&imported) && !inner.starts_with("src/") && name.ends_with(".py"))
        {
            return Role::Settings;
        }
        let is_suite = |folder: RelPath| {
            let is_named_so = TEST_FOLDERS.contains(&folder.name()) || SNAPSHOT_FOLDERS.contains(&folder.name());
            folder.is_within(&self.dir)
                && folder != self.dir
                && (self.suites.contains(&folder) || (is_named_so && !self.shipped.contains(&folder)))
        };
        let is_test = (name.ends_with(".py") && self.tests.matches(file) && !self.shipped.contains(file))
            || self.suites.contains(file)
            || self.doctest_files.matches(file)
            || file.folders().any(is_suite);
        if (is_near && name == "conftest.py") || (file.is_within(&self.dir) && is_test) {
            Role::Test
        } else {
            Role::Source
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_seen_after_any_line_end() {
        for end in ["\n", "\r\n", "\r"] {
            assert!(defines_tests(&["import cart", "def test_total():", "    pass"].join(end)), "{end:?}");
            assert!(!defines_tests(&["import cart", "# def test_total():"].join(end)), "{end:?}");
        }
    }
}
