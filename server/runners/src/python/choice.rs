//! Decides which runner a project's tests are written for, and with which command.
//!
//! Invariant: tests that only pytest would find are never given to unittest, which would pass over them in silence.

use std::collections::BTreeSet;

use lazy_regex::regex;
use redgreen_core::RelPath;

use super::command::{Framework, Invocation};
use super::declared;
use super::projects::{Project, is_auxiliary, python_files};
use super::roles::{Patterns, defines_cases};
use crate::runner::Context;

const SCRIPTS: [&str; 4] = ["runtests.py", "run_tests.py", "tests/runtests.py", "test/runtests.py"];
/// Where an app without a `manage.py` keeps the settings for its tests.
const DJANGO_SETTINGS: [&str; 4] =
    ["tests/settings.py", "tests/test_settings.py", "test/settings.py", "test_settings.py"];

pub(super) struct Choice<'a> {
    pub context: &'a Context<'a>,
    pub project: &'a Project,
    /// Whether the project's environment has a package.
    pub has: &'a dyn Fn(&str) -> bool,
}

impl Choice<'_> {
    /// For a project whose user has set no command.
    pub fn invocation(&self) -> Invocation {
        let pytest = Invocation::default();
        let files = self.test_files();
        let texts: Vec<String> = files.iter().filter_map(|file| self.context.text(file)).collect();
        let imports_pytest = texts.iter().any(|text| regex!(r"(?m)^(import|from) pytest\b").is_match(text));
        let has_conftest = self.own_files().any(|file| file.name() == "conftest.py");
        let is_configured = self.project.config.is_some();
        let names_settings = self.context.host.var("DJANGO_SETTINGS_MODULE").is_some()
            || self.context.settings.env.contains_key("DJANGO_SETTINGS_MODULE");
        if has_conftest || imports_pytest || ((self.has)("pytest_django") && (is_configured || names_settings)) {
            return pytest;
        }
        let own = self.own_command();
        let has_plain_tests =
            texts.iter().any(|text| regex!(r"(?mR)^(async +)?def test|^class Test\w*(\(\))?:").is_match(text));
        match own {
            Some(own) if own.framework == Framework::Django => own,
            _ if has_plain_tests || (is_configured && (self.has)("pytest")) => pytest,
            Some(own) => own,
            None if (self.has)("pytest") && files.iter().any(|file| Patterns::of_tests(None).matches(file)) => pytest,
            None => self.discovery(&files).unwrap_or(pytest),
        }
    }

    /// A script of the project's is known by what it holds. `None` if it starts neither unittest nor Django.
    pub fn with_script_read(&self, mut invocation: Invocation) -> Option<Invocation> {
        if let Some(script) = invocation.script().filter(|_| invocation.framework == Framework::Unittest) {
            let text = self.read(script)?;
            if text.contains("django") {
                invocation.framework = Framework::Django;
            }
            if text.contains("pytest") || !(text.contains("django") || text.contains("unittest")) {
                return None;
            }
        }
        Some(invocation)
    }

    fn read(&self, name: &str) -> Option<String> {
        self.context.text(&self.project.dir.join(name).ok()?)
    }

    fn own_files(&self) -> impl Iterator<Item = &RelPath> {
        python_files(self.context).filter(|file| self.project.holds(file) && !is_auxiliary(&self.project.dir, file))
    }

    fn test_files(&self) -> Vec<&RelPath> {
        let (for_pytest, for_unittest) = (Patterns::of_tests(self.project.config.as_ref()), Patterns::of_cases(&[]));
        self.own_files().filter(|file| for_pytest.matches(file) || for_unittest.matches(file)).collect()
    }

    /// The first that the project declares, or else one by the custom of Django's projects.
    fn own_command(&self) -> Option<Invocation> {
        let mut commands = declared::commands(&|name| self.read(name));
        for command in &mut commands {
            self.drop_absent_runner(&mut command.args);
        }
        let mut add = |file: &str, words: &[&str]| {
            let words: Vec<String> = words.iter().map(|word| (*word).to_owned()).collect();
            let found = self.read(file).and_then(|_| Invocation::parse(&words));
            commands.extend(found.map(|it| Invocation {
                source: Some(file.to_owned()),
                words: Vec::new(),
                program: None,
                ..it
            }));
        };
        for script in SCRIPTS {
            add(script, &[script]);
        }
        add("manage.py", &["manage.py", "test"]);
        for file in
            DJANGO_SETTINGS.into_iter().filter(|file| self.read(file).is_some_and(|it| it.contains("INSTALLED_APPS")))
        {
            let settings = format!("--settings={}", file.trim_end_matches(".py").replace('/', "."));
            add(file, &["python", "-m", "django", "test", &settings]);
        }
        commands.into_iter().find_map(|it| self.with_script_read(it)).filter(|it| it.framework != Framework::Pytest)
    }

    /// tox may give Django another runner for the sake of its reports, which only tox's environment has.
    fn drop_absent_runner(&self, args: &mut Vec<String>) {
        let Some(at) = args.iter().position(|word| word.starts_with("--testrunner")) else { return };
        let last = if args[at].contains('=') { at } else { (at + 1).min(args.len() - 1) };
        let package = args[last].trim_start_matches("--testrunner=").split('.').next().unwrap_or_default();
        let is_own = self.own_files().any(|file| file.parts().any(|part| part.trim_end_matches(".py") == package));
        if !is_own && !(self.has)(package) {
            args.drain(at..=last);
        }
    }

    /// unittest looks into packages only, so it must start from the one folder that leads to all tests.
    fn discovery(&self, files: &[&RelPath]) -> Option<Invocation> {
        let dir = &self.project.dir;
        let is_package =
            |folder: &RelPath| folder != dir && folder.join("__init__.py").is_ok_and(|it| self.context.mirror.has(&it));
        let mut starts = BTreeSet::new();
        for file in files.iter().filter(|file| self.context.text(file).is_some_and(|text| defines_cases(&text))) {
            if !Patterns::of_cases(&[]).matches(file) {
                return None;
            }
            starts.extend(file.parent().ancestors().find(|folder| !is_package(folder)));
        }
        let [start]: [RelPath; 1] = Vec::from_iter(starts).try_into().ok()?;
        let mut words = ["-m", "unittest", "discover"].map(str::to_owned).to_vec();
        if start != *dir {
            words.extend(["-s".to_owned(), start.strip(dir)?.to_owned()]);
        }
        let args = words.split_off(2);
        let source = Some("the test files".to_owned());
        Some(Invocation { framework: Framework::Unittest, entry: words, args, source, ..Invocation::default() })
    }
}
