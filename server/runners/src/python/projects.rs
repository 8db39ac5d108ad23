//! Divides a workspace's Python files into projects.

use std::collections::BTreeSet;

use redgreen_core::RelPath;
use redgreen_syntax::Ecosystem;

use super::config::{Config, is_config_file};
use super::roles::{Patterns, TEST_FOLDERS, defines_cases, defines_tests};
use crate::error::RunnerError;
use crate::manifests;
use crate::runner::Context;

/// A manifest below a folder of one of these names is a part of the project around it.
const AUXILIARY: [&str; 17] = [
    "example",
    "examples",
    "sample",
    "samples",
    "demo",
    "demos",
    "doc",
    "docs",
    "fixtures",
    "testdata",
    "test_data",
    "templates",
    "vendor",
    "third_party",
    "benchmarks",
    "build",
    "dist",
];

pub(super) struct Project {
    pub dir: RelPath,
    pub config: Option<Config>,
    /// The projects below this one.
    pub nested: Vec<RelPath>,
}

impl Project {
    /// Whether the folder, which lies below this project and has a manifest of its own, still belongs to it.
    fn keeps(&self, context: &Context, inner: &Project) -> bool {
        let path = inner.dir.strip(&self.dir).unwrap_or_default();
        let is_auxiliary = path.split('/').any(|part| AUXILIARY.contains(&part) || TEST_FOLDERS.contains(&part));
        let has_environment = inner.dir.under(context.mirror.root()).join(".venv").exists();
        let is_collected = self.config.as_ref().is_some_and(|config| match config.words("testpaths") {
            [] => inner.config.is_none() && !has_environment,
            paths => paths.iter().any(|given| {
                let fixed = RelPath::new(given.split(['*', '?']).next().unwrap_or_default());
                fixed.is_ok_and(|fixed| RelPath::new(path).is_ok_and(|it| it.is_within(&fixed) || fixed.is_within(&it)))
            }),
        });
        !context.settings.folders.contains(&inner.dir) && (is_auxiliary || is_collected)
    }

    pub fn holds(&self, file: &RelPath) -> bool {
        file.is_within(&self.dir) && !self.nested.iter().any(|dir| file.is_within(dir))
    }

    fn has_tests(&self, context: &Context) -> bool {
        let patterns = Patterns::of_tests(self.config.as_ref());
        let mut files = python_files(context).filter(|file| self.holds(file)).peekable();
        // Settings can make a test of anything, such as a docstring.
        let collects_more = self.config.as_ref().is_some_and(|config| {
            self.nested.is_empty() || config.words("addopts").iter().any(|word| word.starts_with("--doctest"))
        });
        (files.peek().is_some() && collects_more)
            || files.any(|file| patterns.matches(file) || has_cases(context, file))
    }
}

/// Whether unittest would find tests in a file.
fn has_cases(context: &Context, file: &RelPath) -> bool {
    file.name().starts_with("test") && context.text(file).is_some_and(|text| defines_cases(&text))
}

/// Whether a file of the project in `dir` lies among examples, data and the like.
pub(super) fn is_auxiliary(dir: &RelPath, file: &RelPath) -> bool {
    file.strip(dir).is_some_and(|path| path.split('/').any(|part| AUXILIARY.contains(&part)))
}

fn own_files<'a>(context: &'a Context) -> impl Iterator<Item = &'a RelPath> {
    let is_hidden = |file: &RelPath| file.parent().parts().any(|part| part.starts_with('.') || part == "site-packages");
    context.mirror.files().iter().filter(move |file| !context.mirror.is_ignored(file) && !is_hidden(file))
}

pub(super) fn python_files<'a>(context: &'a Context) -> impl Iterator<Item = &'a RelPath> {
    own_files(context).filter(|file| file.extension() == Some("py"))
}

fn has_other_manifest(context: &Context) -> bool {
    manifests::of_other_languages(Ecosystem::Python).any(|name| context.mirror.root().join(name).is_file())
}

/// `commanded` says that the user has set a command for Python, which then decides what runs.
pub(super) fn find(context: &Context, commanded: bool) -> Vec<Project> {
    let mut dirs: BTreeSet<RelPath> =
        own_files(context).filter(|file| is_config_file(file.name())).map(RelPath::parent).collect();
    // Django's tests start from its script, unless a project around it has its own way to run them.
    let sites = own_files(context).filter(|file| file.name() == "manage.py").map(RelPath::parent);
    dirs.extend(sites.filter(|site| !dirs.iter().any(|dir| site.is_within(dir))).collect::<Vec<_>>());
    // Settings that lie among the tests belong to the code beside them.
    let beside = dirs.iter().filter(|dir| TEST_FOLDERS.contains(&dir.name())).map(RelPath::parent);
    dirs.extend(beside.filter(|parent| !dirs.iter().any(|dir| parent.is_within(dir))).collect::<Vec<_>>());
    let is_guest = has_other_manifest(context) && !dirs.contains(&RelPath::default());
    let is_data = |path: &RelPath| is_guest && path.parts().any(|part| AUXILIARY.contains(&part));
    dirs.retain(|dir| !is_data(dir) || context.settings.folders.contains(dir));

    let patterns = Patterns::of_tests(None);
    let mut loose = python_files(context).filter(|file| !dirs.iter().any(|dir| file.is_within(dir)) && !is_data(file));
    let has_tests = |file: &RelPath| {
        has_cases(context, file) || (patterns.matches(file) && context.text(file).is_some_and(|it| defines_tests(&it)))
    };
    if commanded || loose.any(has_tests) {
        dirs.insert(RelPath::default());
    }
    dirs.retain(|dir| !commanded || dir.is_root() || context.settings.folders.contains(dir));

    let mut projects: Vec<Project> = Vec::new();
    for dir in dirs {
        let project = Project { config: Config::in_dir(context, &dir), dir, nested: Vec::new() };
        let outer = projects.iter().rfind(|outer| project.dir.is_within(&outer.dir));
        if !outer.is_some_and(|outer| outer.keeps(context, &project)) {
            for outer in projects.iter_mut().filter(|outer| project.dir.is_within(&outer.dir)) {
                outer.nested.push(project.dir.clone());
            }
            projects.push(project);
        }
    }
    projects.retain(|project| (commanded && project.dir.is_root()) || project.has_tests(context));
    projects
}

/// The error for a workspace of Python code in which no project was found.
pub(super) fn without_tests(context: &Context) -> Option<RunnerError> {
    let is_python = python_files(context).next().is_some()
        && context.settings.command.is_none()
        && !own_files(context).any(|file| manifests::of_other_languages(Ecosystem::Python).any(|it| it == file.name()));
    let root = context.mirror.root();
    let is_part = !own_files(context).any(|file| is_config_file(file.name()))
        && root.ancestors().skip(1).any(|dir| dir.join("pyproject.toml").is_file() || dir.join("setup.py").is_file());
    if !is_python || is_part {
        return None;
    }
    Some(RunnerError::Setup(format!(
        "{} has Python code but no tests; add a file named test_*.py, or set `python_files` in pytest's settings",
        root.display()
    )))
}

/// The names under which the workspace's code is imported, and so could be imported from another copy.
pub(super) fn top_level_names(context: &Context) -> BTreeSet<String> {
    let is_package = |dir: &RelPath| dir.join("__init__.py").is_ok_and(|file| context.mirror.has(&file));
    let mut names = BTreeSet::new();
    for file in python_files(context) {
        let mut top = file.clone();
        while !top.is_root() && is_package(&top.parent()) {
            top = top.parent();
        }
        let folder_name = context.mirror.root().file_name().and_then(|name| name.to_str());
        let name = if top.is_root() { folder_name.unwrap_or(top.name()) } else { top.name() };
        names.insert(name.trim_end_matches(".py").to_owned());
        // A namespace package has no mark of its own.
        names.extend(file.parent().parts().skip_while(|part| *part != "src").nth(1).map(str::to_owned));
    }
    names
}
