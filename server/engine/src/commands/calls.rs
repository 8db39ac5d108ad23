//! The tools that a coding agent gets, and the task that each call comes to.

use std::path::Path;

use redgreen_core::words::{brief, list};
use redgreen_core::{TestId, Tool};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Proposal, Task};
use crate::reproduce::BugReport;
use crate::request::test_id;
use crate::tools::{EXPERIMENTS, TextEdit, object, parse, property};

const NAME_WIDTH: usize = 60;

/// Those of all the tools that are commands.
#[derive(Deserialize)]
struct Arguments {
    #[serde(default)]
    tests: Vec<String>,
    #[serde(default)]
    answers: Vec<String>,
    #[serde(default)]
    edits: Vec<TextEdit>,
    since: Option<String>,
    report: Option<String>,
}

pub struct PlannedCall {
    pub task: Task,
    pub tests: Vec<TestId>,
    pub answers: Vec<String>,
}

pub fn served_tools() -> Vec<Tool> {
    let texts = |about: &str| json!({"type": "array", "items": {"type": "string"}, "description": about});
    let failing = || ("tests", texts("Ids, files or folders. By default all that fail."));
    let since = property("string", "In place of `edits`: judge the files as they are against this git revision.");
    let mut tools = vec![
        Tool {
            name: "run_tests",
            description: "Run the tests that fail or that the last edits affect, warm after the first call. Gives each \
                failure with its expected and actual value. Call it after each edit, in place of the project's runner.",
            parameters: object(&[], &[("tests", texts("Run these instead: ids, files or folders, or \".\" for all."))]),
        },
        Tool {
            name: "explain",
            description: "Rank the lines that cause failing tests, with their values, experiments on them, and the \
                change that broke the tests. It takes 10 s or more, so call it where a failure does not lead you to the \
                code, or a test passed a while ago. Its first suspect is right about half the time.",
            parameters: object(&[], &[failing()]),
        },
        Tool {
            name: "verify",
            description: "Judge a change with fresh runs of all tests: what it fixes and breaks, inputs on which \
                behaviour differs, lines that no test runs, weakened tests and special cases. Call it before you finish. \
                With no arguments it judges the files as they are against git's HEAD.",
            parameters: object(&[], &[("edits", TextEdit::schema(TextEdit::FORMAT)), ("since", since)]),
        },
        Tool {
            name: "fix",
            description: "Search up to a minute for a small fix, such as a wrong operator, name or constant, and prove \
                it. Gives a diff for you to make. It uses no model, and finds no fix that needs new logic.",
            parameters: object(
                &[],
                &[failing(), ("answers", texts("Values that answer its questions so far, in order."))],
            ),
        },
        Tool {
            name: "reproduce",
            description: "Write a failing test from a bug report that has an example or a stack trace. Gives a diff for \
                you to make.",
            parameters: object(&[("report", property("string", "The report's text."))], &[]),
        },
    ];
    tools.extend(EXPERIMENTS.iter().map(|definition| (definition.tool)()));
    tools
}

impl PlannedCall {
    /// An error is a clause that says what to send instead.
    pub fn of(call: &Call, root: &Path) -> Result<PlannedCall, String> {
        check_names(call)?;
        if EXPERIMENTS.iter().any(|definition| (definition.tool)().name == call.name) {
            let mut call = call.clone();
            if let Some(Value::String(name)) = call.arguments.get_mut("test").filter(|name| **name != "") {
                *name = test_id(name, root).to_string();
            }
            return Ok(PlannedCall { task: Task::Experiment(call), tests: Vec::new(), answers: Vec::new() });
        }
        let Arguments { tests, answers, edits, since, report } = parse(&call.arguments)?;
        let task = match (call.name.as_str(), since.filter(|since| !since.is_empty())) {
            ("run_tests", _) => Task::Affected { afresh: false },
            ("explain", _) => Task::Explain,
            ("fix", _) => Task::Fix,
            ("verify", Some(_)) if !edits.is_empty() => return Err("give either `edits` or `since`".to_owned()),
            ("verify", _) if !edits.is_empty() => Task::Verify(Proposal::Edits(edits)),
            ("verify", since) => Task::Verify(Proposal::Since(since.unwrap_or_else(|| "HEAD".to_owned()))),
            _ => Task::Reproduce(BugReport::new(report.unwrap_or_default().as_bytes()).map_err(|it| it.to_string())?),
        };
        Ok(PlannedCall { task, tests: tests.iter().map(|name| test_id(name, root)).collect(), answers })
    }
}

/// A misspelt argument would otherwise be passed over, and another question answered.
fn check_names(call: &Call) -> Result<(), String> {
    let tools = served_tools();
    let Some(tool) = tools.iter().find(|tool| tool.name == call.name) else {
        let names: Vec<&str> = tools.iter().map(|tool| tool.name).collect();
        return Err(format!("there is no tool `{}`; use {}", brief(&call.name, NAME_WIDTH), names.join(", ")));
    };
    let known = tool.parameters["properties"].as_object().cloned().unwrap_or_default();
    let takes =
        known.iter().map(|(name, schema)| format!("`{name}` ({})", schema["type"].as_str().unwrap_or_default()));
    let takes = format!("`{}` takes {}", tool.name, takes.collect::<Vec<_>>().join(", "));
    for (name, value) in call.arguments.as_object().into_iter().flatten() {
        match known.get(name).and_then(|schema| schema["type"].as_str()) {
            None => return Err(format!("there is no argument `{}`; {takes}", brief(name, NAME_WIDTH))),
            Some("string") if value.is_string() => {}
            Some("integer") if value.is_u64() => {}
            Some("array") if value.is_array() => {}
            Some(_) => return Err(format!("`{name}` has the wrong type; {takes}")),
        }
    }
    let required = tool.parameters["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match list(required.filter(|name| call.arguments.get(name).is_none()).map(|name| format!("`{name}`"))) {
        missing if missing.is_empty() => Ok(()),
        missing => Err(format!("the call lacks {missing}; {takes}")),
    }
}
