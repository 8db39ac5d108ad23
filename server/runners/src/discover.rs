//! Finds the projects of a workspace.

use redgreen_core::RelPath;

use tracing::{debug, info};

use crate::error::RunnerError;
use crate::manifests;
use crate::runner::{Context, Found, Runner};

const DETECTORS: &[fn(&Context) -> Vec<Found>] = &[
    // One line for each ecosystem.
    crate::python::detect,
    crate::node::detect,
    crate::jvm::detect,
];

pub(crate) struct Projects {
    pub runners: Vec<Box<dyn Runner>>,
    /// A sentence on each project that cannot be run.
    pub left_out: Vec<String>,
}

/// It is an error if there is no project to run.
pub(crate) fn discover(context: &Context) -> Result<Projects, RunnerError> {
    let folders = &context.settings.folders;
    let mut runners = Vec::new();
    let mut problems = Vec::new();
    for (dir, project) in DETECTORS.iter().flat_map(|detect| detect(context)) {
        if !folders.is_empty() && !folders.contains(&dir) {
            debug!(%dir, "a project is not among `folders`");
            continue;
        }
        match project {
            Ok(runner) => {
                info!(%dir, runner = runner.info().name, "found a project");
                runners.push(runner);
            }
            Err(problem @ RunnerError::Settings(_)) => return Err(problem),
            Err(problem) => {
                info!(%dir, "found a project whose tests cannot be run here");
                problems.push((dir, problem));
            }
        }
    }
    if runners.is_empty() {
        return Err(problems.into_iter().next().map_or_else(|| no_project(context), |(_, problem)| problem));
    }
    // Without its command, a project's tests could be quite other ones.
    if context.settings.command.is_some() && !runners.iter().any(|runner| runner.follows_command()) {
        let at_root = problems.into_iter().find(|(dir, _)| dir.is_root());
        return Err(at_root.map_or_else(|| no_project(context), |(_, problem)| problem));
    }
    let left_out = problems.iter().map(|(dir, problem)| not_run(dir, problem)).collect();
    Ok(Projects { runners, left_out })
}

pub(crate) fn not_run(dir: &RelPath, problem: &RunnerError) -> String {
    format!("The tests in {dir} were not run: {problem}.")
}

fn no_project(context: &Context) -> RunnerError {
    let root = context.mirror.root();
    let above =
        root.ancestors().skip(1).find(|dir| manifests::of_known_projects().any(|name| dir.join(name).is_file()));
    if let Some(command) = &context.settings.command {
        let command = command.join(" ");
        return RunnerError::Setup(format!(
            "`{command}` starts no runner that redgreen knows, so name the runner itself in `command`"
        ));
    }
    let remedy = match above {
        _ if !context.settings.folders.is_empty() => "check `folders` in redgreen.toml".to_owned(),
        Some(dir) => format!("run redgreen on the project's root, which may be {}", dir.display()),
        None => {
            "run redgreen in a project that has tests for pytest, unittest, Django, node:test, Jest, Vitest, Mocha, Maven or Gradle".to_owned()
        }
    };
    RunnerError::Setup(format!("there is no project with tests in {}; {remedy}", root.display()))
}
