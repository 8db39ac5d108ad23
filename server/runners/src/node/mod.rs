//! node:test, Jest, Vitest and Mocha: one project for each package that has tests.
//!
//! Invariant: a runner is started by Node.js itself, with no shell and no package manager in between.

mod builds;
mod dependencies;
mod framework;
mod jest;
mod mocha;
mod node_test;
mod packages;
mod projects;
mod roles;
mod script;
mod shell;
mod toolchain;
mod types;
mod vitest;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use redgreen_core::words::{list, shell_line};
use redgreen_core::{RelPath, RunnerInfo, TestId};
use redgreen_sandbox::{Access, Command};

use self::builds::PackageBuild;
use self::dependencies::Dependencies;
pub(crate) use self::dependencies::NPM_INSTALL_FLAGS;
use self::framework::probe;
use self::packages::{Package, closure};
use self::projects::Invocation;
use self::roles::{Roles, is_code, is_named_like_a_test, test_files};
use self::script::Step;
use self::toolchain::Toolchain;
use self::types::TypeCheck;
use crate::error::RunnerError;
use crate::runner::{Context, Found, Launch, Role, Runner};

/// The user's variables that decide how Node.js behaves. None of them holds a secret.
const PASSED_ON: [&str; 4] = ["NODE_OPTIONS", "NODE_ENV", "NODE_PATH", "NODE_ICU_DATA"];

struct Node {
    package: Package,
    invocation: Invocation,
    toolchain: Toolchain,
    dependencies: Dependencies,
    /// A package that the tests need and that is not installed.
    missing: Option<String>,
    builds: Vec<PackageBuild>,
    types: TypeCheck,
    roles: Roles,
    /// The projects below this one, which run on their own.
    nested: Vec<RelPath>,
    /// The names of the workspace's packages that the tests may load.
    names: Vec<String>,
    search_path: String,
    access: Access,
}

pub(crate) fn detect(context: &Context) -> Vec<Found> {
    let has_loose_tests = || {
        let mut tests = context.mirror.files().iter().filter(|file| file.parts().count() <= 2);
        tests.any(|file| is_named_like_a_test(file, &RelPath::default()) && projects::imports_node_test(context, file))
    };
    let (all, broken) = packages::find(context, context.settings.command.is_some() || has_loose_tests());
    let inherited =
        PASSED_ON.into_iter().filter_map(|name| Some((name.to_owned(), context.host.var(name)?.to_owned())));
    let env: BTreeMap<String, String> = inherited.chain(context.settings.env.clone()).collect();

    let mut tested: Vec<(&Package, Result<Invocation, RunnerError>)> = Vec::new();
    for package in &all {
        // A runner further up runs the files of a package that has no script of its own.
        let is_covered = tested.iter().any(|(above, found)| package.dir.is_within(&above.dir) && found.is_ok());
        let is_overridden = context.settings.command.is_some() || !package.scripts.contains_key("test");
        if !(is_covered && is_overridden) {
            tested.extend(projects::invocation(context, package, &all, &env).map(|found| (package, found)));
        }
    }
    let mut problems = broken;
    for (package, invocation) in &tested {
        if let Ok(Invocation { others, .. }) = invocation
            && !others.is_empty()
        {
            let why = format!("those of {}, as only one run in a script is followed", list(others));
            problems.push((package.dir.clone(), why));
        }
    }

    let dirs: Vec<RelPath> = tested.iter().map(|(package, _)| package.dir.clone()).collect();
    let mut found: Vec<Found> = Vec::new();
    for (package, invocation) in tested {
        let nested: Vec<RelPath> =
            dirs.iter().filter(|dir| **dir != package.dir && dir.is_within(&package.dir)).cloned().collect();
        let is_member =
            |other: &&Package| other.dir.is_within(&package.dir) && !nested.iter().any(|dir| other.dir.is_within(dir));
        let members: Vec<&Package> = all.iter().filter(is_member).collect();
        if nested.is_empty() || members.iter().any(|member| test_files(member).next().is_some()) {
            let runner = invocation.and_then(|invocation| Node::new(context, &members, &all, invocation, nested));
            found.push((package.dir.clone(), runner.map(|runner| Box::new(runner) as _)));
        }
    }
    for (dir, why) in problems {
        found.push((dir, Err(RunnerError::Setup(why))));
    }
    found
}

impl Node {
    /// `members` are the project's package, and those below it whose tests it runs.
    fn new(
        context: &Context,
        members: &[&Package],
        all: &[Package],
        invocation: Invocation,
        nested: Vec<RelPath>,
    ) -> Result<Node, RunnerError> {
        let package = members[0];
        let dependencies = Dependencies::new(context, package, all);
        let builds = builds::plan(context, members, &invocation.before, all);
        let used = closure(members, all);
        let has_typescript = dependencies.has("typescript");
        // A package with tests of its own has its types checked with those.
        let checked = used
            .iter()
            .copied()
            .filter(|it| has_typescript && (it.dir == package.dir || !it.scripts.contains_key("test")));
        let outputs = builds.iter().flat_map(|build| build.outputs.clone()).collect();
        let toolchain = toolchain::find(context.host, &package.dir.under(context.mirror.root()))?;
        let missing = missing(context, package, &invocation.step, &dependencies);
        let mut read = vec![toolchain.node.clone(), toolchain.prefix().to_owned()];
        if missing.is_some()
            && let Some(manager) = dependencies.program(&toolchain.node)
        {
            read.extend(manager.ancestors().nth(2).map(PathBuf::from));
        }
        read.extend(dependencies.places());
        let search_path = context.settings.env.get("PATH").map(String::as_str).or(context.host.var("PATH"));
        Ok(Node {
            access: Access { read, ..Access::default() },
            toolchain,
            missing,
            types: TypeCheck::new(context, &checked.collect::<Vec<_>>()),
            roles: Roles::new(context, package, all, &invocation.step, outputs),
            names: used
                .iter()
                .filter(|it| it.dir != package.dir)
                .filter_map(|it| it.name().map(str::to_owned))
                .collect(),
            search_path: search_path.unwrap_or_default().to_owned(),
            package: package.clone(),
            invocation,
            dependencies,
            builds,
            nested,
        })
    }

    /// Node.js in a folder, with what a package manager would have put in the environment.
    fn node(&self, launch: &Launch, dir: &RelPath, env: &BTreeMap<String, String>) -> Result<Command, RunnerError> {
        let root = &launch.paths.root;
        let mut command = Command::new(&self.toolchain.node, dir.under(root));
        command.env = env.iter().map(|(name, value)| (name.clone(), value.into())).collect();
        let mut options = self.dependencies.node_options(launch)?;
        options.extend(env.get("NODE_OPTIONS").cloned());
        if !options.is_empty() {
            command = command.env("NODE_OPTIONS", options.join(" "));
        }
        let own = dir
            .ancestors()
            .map(|dir| dir.under(root).join("node_modules/.bin"))
            .chain([self.toolchain.prefix().join("bin")]);
        let path: Vec<PathBuf> = own.chain(std::env::split_paths(&self.search_path)).collect();
        Ok(command.env("PATH", std::env::join_paths(path).unwrap_or_else(|_| self.search_path.clone().into())))
    }

    fn build_command(&self, launch: &Launch, dir: &RelPath, step: &Step) -> Result<Command, RunnerError> {
        let command = self.node(launch, dir, &step.env)?;
        let args = step.args.iter().map(|word| &word.text);
        Ok(match builds::package_of(&step.program) {
            Some(package) => command
                .args(&step.flags)
                .args([&probe(launch.probes, "command.cjs"), package, &step.program])
                .args(args),
            None if step.program == "node" => command.args(&step.flags).args(args),
            None => Command { program: "/usr/bin/env".into(), ..command }.arg(&step.program).args(args),
        })
    }

    /// The script's arguments, with the wildcards expanded that its shell would expand.
    fn arguments(&self, launch: &Launch) -> Vec<String> {
        // What a build writes is not there yet, so the probe expands that.
        let is_built = self.builds.iter().any(|build| build.dir == self.package.dir);
        let mut arguments = Vec::new();
        for word in &self.invocation.step.args {
            let names = if word.is_glob && !is_built { self.expand(&word.text, launch) } else { BTreeSet::new() };
            if names.is_empty() {
                arguments.push(word.text.clone());
            }
            arguments.extend(names);
        }
        arguments
    }

    /// The package's files and folders that a shell's wildcard matches in the tree under test.
    fn expand(&self, wildcard: &str, launch: &Launch) -> BTreeSet<String> {
        let pattern = wildcard.trim_start_matches("./").replace("**", "*");
        let Ok(glob) = GlobBuilder::new(&pattern).literal_separator(true).build() else { return BTreeSet::new() };
        let glob = glob.compile_matcher();
        let is_there = |file: &&RelPath| launch.patch.get(file).is_none_or(|change| change.after.is_some());
        let paths = self.package.files.iter().chain(launch.patch.paths()).filter(is_there).flat_map(RelPath::ancestors);
        let names = paths.filter_map(|path| path.strip(&self.package.dir).map(str::to_owned));
        names.filter(|name| !name.is_empty() && glob.is_match(name)).collect()
    }

    /// The command as a person would type it, with `rest` as its arguments.
    fn shown(&self, rest: Vec<String>) -> String {
        let Step { env, flags, program, .. } = &self.invocation.step;
        let mut env = env.clone();
        let mut words: Vec<String> = self.dependencies.manager.exec().iter().map(|word| (*word).to_owned()).collect();
        if program == "node" {
            words.retain(|word| word == "yarn");
            words.extend([program.clone()].into_iter().chain(flags.iter().cloned()));
        } else {
            words.push(program.clone());
            if !flags.is_empty() {
                let options = env.entry("NODE_OPTIONS".to_owned()).or_default();
                *options = format!("{options} {}", flags.join(" ")).trim().to_owned();
            }
        }
        let env = env.iter().map(|(name, value)| format!("{name}={}", shell_line([value])));
        env.chain([shell_line(words.iter().chain(&rest))]).collect::<Vec<_>>().join(" ")
    }
}

/// A test's name without the ` #2` that tells it from an earlier one of that name.
fn without_number(name: &str) -> &str {
    match name.rsplit_once(" #") {
        Some((title, number)) if number.parse::<u32>().is_ok() => title,
        _ => name,
    }
}

/// Whether `node --test` with these files, folders and patterns may run a file.
fn is_named_by(args: &[shell::Word], file: &str) -> bool {
    let names = |word: &shell::Word| {
        let pattern = word.text.trim_start_matches("./");
        let matches = GlobBuilder::new(pattern).build().is_ok_and(|glob| glob.compile_matcher().is_match(file));
        matches || pattern == "." || Path::new(file).starts_with(pattern)
    };
    args.is_empty() || args.iter().any(names)
}

/// The runner, or else a package that the code needs to run at all.
fn missing(context: &Context, package: &Package, step: &Step, dependencies: &Dependencies) -> Option<String> {
    if step.program != "node" {
        return Some(step.program.clone()).filter(|name| !dependencies.has(name));
    }
    let absent = |key: &'static str| package.named_in(key).filter(|name| !dependencies.has(name)).collect::<Vec<_>>();
    let needed = absent("dependencies");
    let for_development = absent("devDependencies");
    if needed.len() < package.named_in("dependencies").count()
        || for_development.len() < package.named_in("devDependencies").count()
    {
        return None;
    }
    if needed.is_empty() && for_development.is_empty() {
        return None;
    }
    if let Some(name) = needed.first() {
        return Some((*name).to_owned());
    }
    // Linters and the like need not be there.
    let tests =
        test_files(package).filter(|file| is_named_by(&step.args, file.strip(&package.dir).unwrap_or_default()));
    let texts: Vec<String> = tests.filter_map(|file| context.text(file)).collect();
    let is_imported = |name: &&str| {
        let quoted = [format!("'{name}'"), format!("\"{name}\"")];
        step.flags.iter().any(|flag| flag.contains(&format!("={name}")))
            || texts.iter().any(|text| quoted.iter().any(|quoted| text.contains(quoted)))
    };
    for_development.into_iter().find(is_imported).map(str::to_owned)
}

impl Runner for Node {
    fn info(&self) -> RunnerInfo {
        let Invocation { framework, step, reason, .. } = &self.invocation;
        let once = match step.program.as_str() {
            "node" => Some("--test"),
            "vitest" => Some("run"),
            _ => None,
        };
        let args = once.into_iter().chain(step.args.iter().map(|word| word.text.as_str())).map(str::to_owned);
        RunnerInfo {
            name: framework.name.to_owned(),
            dir: self.package.dir.clone(),
            command: self.shown(args.collect()),
            reason: format!("{reason}; with {}", self.toolchain.reason),
        }
    }

    fn follows_command(&self) -> bool {
        self.invocation.is_commanded
    }

    fn access(&self) -> Access {
        self.access.clone()
    }

    fn package_folders(&self) -> Vec<PathBuf> {
        self.dependencies.places()
    }

    fn launch(&self, launch: &Launch) -> Result<Vec<Command>, RunnerError> {
        let Invocation { framework, step, .. } = &self.invocation;
        let dir = &self.package.dir;
        if let Some(name) = &self.missing {
            self.dependencies.supply(launch, name)?;
        }
        self.types.remember_baseline(launch)?;
        let args = self.arguments(launch);
        let plan = serde_json::json!({
            "dir": dir.under(&launch.paths.root).to_string_lossy(),
            "home": step.program,
            "args": args,
            "coverage": if launch.all_checks { step.coverage.as_slice() } else { &[] },
            "nested": self.nested,
            "packages": self.names,
            "built": !self.builds.is_empty(),
        });
        std::fs::write(launch.channel.join("plan.json"), plan.to_string())?;

        let mut commands = Vec::new();
        // A run that resumes after a crash finds its layer built.
        let builds = if launch.resumed { &[] } else { builds::due(&self.builds, launch.patch) };
        for build in builds {
            for step in &build.steps {
                commands.push(self.build_command(launch, &build.dir, step)?);
            }
        }
        let configs = self.types.due(launch);
        if !configs.is_empty() {
            let check = self.node(launch, dir, &BTreeMap::new())?.arg(probe(launch.probes, "types.cjs"));
            commands
                .push(check.arg(self.types.differences(launch)?).args(configs.iter().map(|config| config.as_str())));
        }
        let mut tests = self.node(launch, dir, &step.env)?.env("npm_lifecycle_event", "test");
        for key in ["name", "version"] {
            if let Some(value) = self.package.manifest[key].as_str() {
                tests = tests.env(&format!("npm_package_{key}"), value);
            }
        }
        if let [tool, options @ ..] = step.coverage_tool.as_slice()
            && launch.all_checks
            && self.dependencies.has(tool)
        {
            tests =
                tests.args([&probe(launch.probes, "command.cjs"), tool, tool]).args(options).arg(&self.toolchain.node);
        }
        commands.push(tests.args(&step.flags).args((framework.arguments)(launch.probes, &args, launch.mode)));
        Ok(commands)
    }

    fn owns(&self, file: &RelPath) -> bool {
        is_code(file) || file.name().starts_with("tsconfig")
    }

    fn role(&self, file: &RelPath) -> Role {
        self.roles.of(file)
    }

    fn test_settings(&self, file: &RelPath, text: &str) -> Option<String> {
        if file.name() != "package.json" || !self.package.dir.is_within(&file.parent()) {
            return None;
        }
        Some(roles::test_settings(text))
    }

    fn rerun_command(&self, test: &TestId) -> String {
        let Invocation { framework, step, .. } = &self.invocation;
        let file = test.file();
        let path = file.strip(&self.package.dir).unwrap_or(file.as_str());
        if TypeCheck::is_result(test) {
            return format!("{} tsc --noEmit -p {path}", self.dependencies.manager.exec().join(" "));
        }
        if path.is_empty() {
            return self.info().command;
        }
        let name = test.name().map(without_number);
        let titles: Vec<&str> = name.into_iter().flat_map(|name| name.split(" > ")).collect();
        let mut words = Vec::new();
        if step.program != "node" {
            words.extend(step.args.iter().map(|word| word.text.clone()));
        }
        words.extend((framework.select)(path, &titles));
        self.shown(words)
    }

    fn debug_launch(&self, test: &TestId) -> Option<serde_json::Value> {
        let (command, env) = (self.rerun_command(test), &self.invocation.step.env);
        let args = ["-c", &command];
        Some(
            serde_json::json!({ "type": "node", "runtimeExecutable": "sh", "runtimeArgs": args, "env": env, "outputCapture": "std" }),
        )
    }

    fn install(&self, launch: &Launch) -> Result<Vec<Command>, RunnerError> {
        if self.missing.is_none() || self.dependencies.is_installed(launch) {
            return Ok(Vec::new());
        }
        self.dependencies.install(launch, &self.node(launch, &self.package.dir, &BTreeMap::new())?)
    }
}
