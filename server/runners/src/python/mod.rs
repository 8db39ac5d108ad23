//! The adapter for pytest, unittest and Django.
//!
//! Invariant: it starts nothing to find its projects and their interpreters, not even the interpreter itself.

mod choice;
mod command;
mod config;
mod declared;
mod environment;
mod interpreter;
mod projects;
mod roles;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use redgreen_core::words::shell_line;
use redgreen_core::{RelPath, RunnerInfo, TestId};
use redgreen_sandbox::{Access, Command, Paths, entries, read_text as read};

use self::choice::Choice;
use self::command::{Framework, Invocation};
use self::environment::Environment;
use self::projects::Project;
use self::roles::Roles;
use crate::error::RunnerError;
use crate::runner::{Context, Diagnosis, Found, Launch, Role, Runner};

/// The user's variables that decide how Python and pytest behave. None of them holds a secret.
const PASSED_ON: [&str; 14] = [
    "PYTHONPATH",
    "PYTHONWARNINGS",
    "PYTHONUTF8",
    "PYTHONIOENCODING",
    "PYTHONDEVMODE",
    "PYTHONSAFEPATH",
    "PYTHONNOUSERSITE",
    "PYTEST_ADDOPTS",
    "PYTEST_PLUGINS",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD",
    "DJANGO_SETTINGS_MODULE",
    "DJANGO_CONFIGURATION",
    "HYPOTHESIS_PROFILE",
    "LD_LIBRARY_PATH",
];

struct Python {
    dir: RelPath,
    /// The project's folder on the host.
    folder: PathBuf,
    environment: Environment,
    invocation: Invocation,
    /// The projects below this one, which run on their own.
    nested: Vec<RelPath>,
    roles: Roles,
    env: BTreeMap<String, String>,
    access: Access,
    package_folders: Vec<PathBuf>,
    /// The project's own folders, where an editable install names them by way of a link, or a copy stands for them.
    relinked: Vec<PathBuf>,
    /// The top-level modules and packages of the workspace.
    names: BTreeSet<String>,
    install: String,
}

pub(crate) fn detect(context: &Context) -> Vec<Found> {
    let invocation = context.settings.command.as_deref().and_then(Invocation::parse);
    let projects = projects::find(context, invocation.is_some());
    if projects.is_empty() {
        return projects::without_tests(context).map(|error| (RelPath::default(), Err(error))).into_iter().collect();
    }
    let mut found: Vec<Found> = Vec::new();
    for project in projects {
        let dir = project.dir.clone();
        let invocation = invocation.clone().filter(|_| dir.is_root());
        found.push((dir, Python::new(context, project, invocation).map(|runner| Box::new(runner) as _)));
    }
    found
}

impl Python {
    fn new(context: &Context, project: Project, command: Option<Invocation>) -> Result<Python, RunnerError> {
        let host = context.host;
        let workspace = context.mirror.root();
        let folder = project.dir.under(workspace);
        let environment = interpreter::find(host, workspace, &folder, &command.clone().unwrap_or_default())?;
        let choice = Choice { context, project: &project, has: &|package| environment.has(host, package) };
        let invocation = match command {
            // Whether the user's script runs any tests shows when it is run.
            Some(command) => choice.with_script_read(command.clone()).unwrap_or(command),
            None => choice.invocation(),
        };

        let mut env = BTreeMap::new();
        env.extend(environment.variables(host));
        let passed_on = PASSED_ON.iter().chain(&["PATH"]);
        env.extend(passed_on.filter_map(|&name| Some((name.to_owned(), host.var(name)?.to_owned()))));
        env.extend(context.settings.env.clone());
        for (name, value) in invocation.env.clone() {
            // The user's variables have the last word over those that the project gives to its tools.
            if invocation.source.is_none() || !env.contains_key(&name) {
                env.insert(name, value);
            }
        }

        // Only the user's own variables open a folder: the project's settings cannot.
        let searched = ["PYTHONPATH", "LD_LIBRARY_PATH"].into_iter().filter_map(|name| host.var(name));
        let mut read: Vec<PathBuf> = searched.flat_map(std::env::split_paths).collect();
        read.extend(environment.folders(host));
        let mut package_folders = environment.site_packages(host);
        package_folders.extend(host.var("PYTHONPATH").into_iter().flat_map(std::env::split_paths));
        let mut relinked = Vec::new();
        for editable in environment.editables(host) {
            package_folders.push(editable.clone());
            match editable.canonicalize() {
                Ok(real) if real.starts_with(workspace) => {
                    if real != editable {
                        relinked.push(real);
                    }
                }
                _ => read.push(editable),
            }
        }
        if environment.has_copy {
            relinked.push(Some(folder.join("src")).filter(|dir| dir.is_dir()).unwrap_or_else(|| folder.clone()));
        }
        Ok(Python {
            roles: Roles::new(context, &project, &invocation),
            install: environment.install_command(&folder, &invocation.framework.name().to_lowercase()),
            names: projects::top_level_names(context),
            access: Access { read, network: false },
            package_folders,
            dir: project.dir,
            nested: project.nested,
            folder,
            environment,
            invocation,
            env,
            relinked,
        })
    }

    /// A command for a terminal in the project's folder.
    fn shown(&self, args: impl IntoIterator<Item = String>) -> String {
        let python = shown_path(&self.environment.python, &self.folder);
        let Invocation { words, entry, python_args, env, .. } = &self.invocation;
        if !words.is_empty() {
            return shell_line(words.iter().cloned().chain(args));
        }
        let entry = if entry.is_empty() { vec!["-m".to_owned(), "pytest".to_owned()] } else { entry.clone() };
        let command = shell_line([python].into_iter().chain(python_args.clone()).chain(entry).chain(args));
        let variables = env.iter().map(|(name, value)| format!("{name}={} ", shell_line([value])));
        variables.chain([command]).collect()
    }

    fn is_pytest(&self) -> bool {
        self.invocation.framework == Framework::Pytest
    }

    fn arguments(&self) -> impl Iterator<Item = String> {
        let nested = self.nested.iter().filter_map(|dir| dir.strip(&self.dir)).filter(|_| self.is_pytest());
        nested.map(|dir| format!("--ignore={dir}")).chain(self.invocation.args.clone())
    }

    /// The runner's arguments that run one test, or what holds it. A project's own script has no known way to choose.
    fn selecting(&self, test: &TestId) -> Vec<String> {
        let file = test.file();
        let file = file.strip(&self.dir).filter(|file| !file.is_empty()).unwrap_or(".");
        if self.is_pytest() {
            return vec![test.name().map_or_else(|| file.to_owned(), |name| format!("{file}::{name}"))];
        }
        let mut args = self.invocation.args.clone();
        if let Some(name) = test.name().filter(|_| self.invocation.script().is_none_or(|it| it.ends_with("manage.py")))
        {
            args.extend(["-k".to_owned(), format!("*.{}", name.split('[').next().unwrap_or(name).replace("::", "."))]);
        }
        args
    }

    /// The folder that Python puts first on the import path for the runner's own command.
    fn first_folder(&self) -> &Path {
        let program = self.invocation.script().map_or(self.environment.python.as_path(), Path::new);
        program.parent().filter(|dir| self.invocation.as_script && *dir != Path::new("")).unwrap_or(Path::new("."))
    }

    /// The value of a list of folders in the sandbox, with `first` in front.
    fn search_path(&self, name: &str, first: Vec<PathBuf>, paths: &Paths) -> Option<std::ffi::OsString> {
        let given = self.env.get(name).into_iter().flat_map(std::env::split_paths).map(|dir| paths.inside(&dir));
        std::env::join_paths(first.into_iter().chain(given)).ok().filter(|joined| !joined.is_empty())
    }
}

impl Runner for Python {
    fn info(&self) -> RunnerInfo {
        let command = self.shown(self.arguments());
        let reason = match &self.invocation.source {
            Some(source) => format!("the command is from {source}; {}", self.environment.reason),
            None => self.environment.reason.clone(),
        };
        RunnerInfo { name: self.invocation.framework.name().to_owned(), dir: self.dir.clone(), command, reason }
    }

    fn follows_command(&self) -> bool {
        !self.invocation.words.is_empty()
    }

    fn access(&self) -> Access {
        self.access.clone()
    }

    fn package_folders(&self) -> Vec<PathBuf> {
        self.package_folders.clone()
    }

    fn launch(&self, launch: &Launch) -> Result<Vec<Command>, RunnerError> {
        let paths = launch.paths;
        let probe = launch.probes.join("python");
        let project = serde_json::json!({
            "plugin": if self.is_pytest() { "pytest" } else { "unittest" },
            "is_django": self.invocation.framework == Framework::Django,
            "command": self.info().command,
            "install": self.install,
            "names": self.names,
        });
        std::fs::write(launch.channel.join("python.json"), project.to_string())?;

        let mut command = Command::new(&self.environment.python, self.dir.under(&paths.root))
            .args(&self.invocation.python_args)
            .arg(probe.join("launch.py"))
            .arg(self.first_folder())
            .args(&self.invocation.entry)
            .args(self.arguments())
            .env("PYTHONHASHSEED", launch.seed.to_string());
        command.env.extend(self.env.iter().map(|(name, value)| (name.clone(), value.into())));
        let mut imports: Vec<PathBuf> = self.relinked.iter().map(|dir| paths.inside(dir)).collect();
        if paths.root != paths.workspace {
            imports.insert(0, probe.join("elsewhere"));
            command = command.env("REDGREEN_ROOT", &paths.root).env("REDGREEN_WORKSPACE", &paths.workspace);
        }
        let programs = self.environment.python.parent().map(Path::to_owned).into_iter().collect();
        for (name, first) in [("PYTHONPATH", imports), ("PATH", programs)] {
            command.env.extend(self.search_path(name, first, paths).map(|value| (name.to_owned(), value)));
        }
        Ok(vec![command])
    }

    fn owns(&self, file: &RelPath) -> bool {
        matches!(file.extension(), Some("py" | "rst" | "txt" | "md"))
    }

    fn role(&self, file: &RelPath) -> Role {
        self.roles.of(file)
    }

    fn test_settings(&self, file: &RelPath, text: &str) -> Option<String> {
        config::test_settings(file.name(), text)
    }

    fn rerun_command(&self, test: &TestId) -> String {
        self.shown(self.selecting(test))
    }

    fn debug_launch(&self, test: &TestId) -> Option<serde_json::Value> {
        test.name()?;
        let (python, args) = (&self.environment.python, self.selecting(test));
        let mut launch = serde_json::json!({ "type": "debugpy", "python": python, "args": args, "env": self.env });
        match self.invocation.script() {
            Some(script) => launch["program"] = self.folder.join(script).to_string_lossy().into(),
            None => launch["module"] = self.invocation.framework.name().to_lowercase().into(),
        }
        Some(launch)
    }

    fn diagnose(&self, output: &str, _paths: &Paths) -> Option<Diagnosis> {
        let python = self.environment.python.display();
        let signs = [
            "bwrap: execvp",
            "error while loading shared libraries",
            "Fatal Python error: init",
            "Failed to import encodings",
        ];
        let line = output.lines().find(|line| signs.iter().any(|sign| line.contains(sign)))?;
        Some(Diagnosis::Setup(RunnerError::Setup(format!(
            "{python} does not start in the sandbox ({line}); create the environment again, or name another \
             interpreter with `command` in redgreen.toml"
        ))))
    }
}

/// A path as one would type it in `folder`.
fn shown_path(path: &Path, folder: &Path) -> String {
    path.strip_prefix(folder).ok().filter(|rest| rest.iter().count() > 1).unwrap_or(path).display().to_string()
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
