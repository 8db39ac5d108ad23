//! Decides which packages have tests, and with which runner.

use std::collections::BTreeMap;

use redgreen_core::RelPath;

use super::framework::{FRAMEWORKS, Framework, OTHERS};
use super::packages::Package;
use super::roles::{is_code, test_files};
use super::script::{Scripts, Step};
use crate::error::RunnerError;
use crate::runner::Context;

/// Scripts that hold the tests, in the order in which they are tried.
pub(super) const SCRIPTS: [&str; 4] = ["test", "test:unit", "unit", "test:run"];

/// How a package's tests are started.
pub(super) struct Invocation {
    pub framework: &'static Framework,
    pub step: Step,
    /// What the script does first.
    pub before: Vec<Step>,
    pub reason: String,
    /// It comes from `command` in the settings.
    pub is_commanded: bool,
    /// The script's other runs of a test runner, which are not followed.
    pub others: Vec<String>,
}

pub(super) fn imports_node_test(context: &Context, file: &RelPath) -> bool {
    is_code(file)
        && context.text(file).is_some_and(|text| text.contains("'node:test'") || text.contains("\"node:test\""))
}

/// `None` for a package without tests of its own.
pub(super) fn invocation(
    context: &Context,
    package: &Package,
    all: &[Package],
    env: &BTreeMap<String, String>,
) -> Option<Result<Invocation, RunnerError>> {
    let scripts = Scripts { scripts: &package.scripts, env };
    if package.dir.is_root()
        && let Some(command) = &context.settings.command
    {
        let found = among(context, package, scripts.of_command(command), "`command` in the settings")?;
        return Some(found.map(|invocation| Invocation { is_commanded: true, ..invocation }));
    }
    let from_script = |name: &str| among(context, package, scripts.of(name), &format!("the `{name}` script"));
    if let Some(found) = SCRIPTS.into_iter().find_map(from_script) {
        return Some(found);
    }

    let tests: Vec<&RelPath> = test_files(package).collect();
    let is_declared = |name: &str| {
        let mut above = all.iter().filter(|other| package.dir.is_within(&other.dir));
        above.any(|other| other.dependencies().any(|dependency| dependency == name))
    };
    let is_used = |framework: &&Framework| match framework.default_command[0] {
        "node" => tests.iter().any(|file| imports_node_test(context, file)),
        name => !tests.is_empty() && is_declared(name),
    };
    // Test files that import node:test are surer than a dependency.
    if let Some(framework) = FRAMEWORKS.into_iter().rev().find(is_used) {
        let words: Vec<String> = framework.default_command.iter().map(|word| (*word).to_owned()).collect();
        return among(context, package, scripts.of_command(&words), "the test files, as no script starts a runner");
    }
    if tests.is_empty() || package.manifest.is_null() {
        return None;
    }
    let name = match OTHERS.iter().find(|(command, _)| is_declared(command)) {
        Some((_, name)) => (*name).to_owned(),
        None => format!("`{}`", package.scripts.get("test")?),
    };
    Some(Err(unsupported(&name)))
}

/// The run of a known runner among a script's steps. `source` says where they come from.
fn among(
    context: &Context,
    package: &Package,
    mut steps: Vec<Step>,
    source: &str,
) -> Option<Result<Invocation, RunnerError>> {
    for step in steps.iter_mut().filter(|step| step.program == "node") {
        let script = step.args.first().and_then(|word| package.dir.join(&word.text).ok());
        if script.is_some_and(|file| imports_node_test(context, &file)) {
            step.flags.push("--test".to_owned());
        }
    }
    let mut found = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        found.extend(
            FRAMEWORKS.into_iter().find_map(|framework| Some((index, framework, (framework.recognise)(step)?))),
        );
    }
    // Of several runs, one that names no files is likely to hold the others.
    found.sort_by_key(|(.., step)| step.args.iter().any(|word| !word.text.starts_with('-')));
    let mut found = found.into_iter();
    let Some((index, framework, mut step)) = found.next() else {
        return steps.iter().find_map(other_runner).map(|name| Err(unsupported(name)));
    };
    let mut others: Vec<String> = steps.iter().filter_map(other_runner).map(str::to_owned).collect();
    for (place, _, other) in found.filter(|(.., other)| *other != steps[index]) {
        let is_alike = other.program == "node" && step.program == "node" && other.flags == step.flags;
        if is_alike && !step.args.is_empty() {
            step.args.extend(other.args);
        } else {
            let words = [&steps[place].program].into_iter().chain(other.args.iter().map(|word| &word.text));
            others.push(format!("`{}`", words.cloned().collect::<Vec<_>>().join(" ")));
        }
    }
    others.dedup();
    if let Some(word) = step.args.iter().find(|word| word.is_computed) {
        let remedy = "name the runner and its files in `command` in redgreen.toml";
        return Some(Err(RunnerError::Setup(format!("{source} needs a shell for `{}`; {remedy}", word.text))));
    }
    Some(Ok(Invocation {
        framework,
        step,
        before: steps[..index].to_vec(),
        reason: format!("from {source}"),
        is_commanded: false,
        others,
    }))
}

fn other_runner(step: &Step) -> Option<&'static str> {
    OTHERS.iter().find(|(command, _)| *command == step.program).map(|(_, name)| *name)
}

fn unsupported(name: &str) -> RunnerError {
    RunnerError::Setup(format!(
        "the tests run with {name}, which redgreen does not support; it runs node:test, Jest, Vitest and Mocha, \
         so if one of these can run them, name it in `command` in redgreen.toml"
    ))
}
