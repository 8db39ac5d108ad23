//! The tool `run_scratch_test`: runs a test file that exists only in the sandbox, for one cold run.

use redgreen_core::words::{brief, count};
use redgreen_core::{Status, TestId, Tool};
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{object, parse, property};
use super::{Definition, TextEdit, ToolError, Toolbox, require_sandbox};
use crate::observe::failure;

pub(super) const DEFINITION: Definition = Definition { tool, answer };

const MAX_FAILURES: usize = 6;
const MESSAGE_WIDTH: usize = 1200;

#[derive(Deserialize)]
struct Arguments {
    file: String,
    code: String,
    #[serde(default)]
    edits: Vec<TextEdit>,
}

fn tool() -> Tool {
    let required = [
        ("file", property("string", "A new file beside the project's tests, named like them.")),
        ("code", property("string", "All of that file.")),
    ];
    Tool {
        name: "run_scratch_test",
        description: "Run a throwaway test file. Prints are not shown: to see a value, fail with it as the message.",
        parameters: object(
            &required,
            &[("edits", TextEdit::schema(&format!("Edits to run it with. {}", TextEdit::FORMAT)))],
        ),
    }
}

fn answer(toolbox: &Toolbox, arguments: &Value) -> Result<String, ToolError> {
    let Arguments { file, code, edits } = parse(arguments)?;
    let project = toolbox.project();
    require_sandbox(project)?;
    let file = redgreen_core::RelPath::new(&file).map_err(|_| format!("{file} is outside the project"))?;
    if project.tree.read(&file).is_some() || !project.mirror.can_write(&file) || !project.suite.is_test_file(&file) {
        let like = toolbox.test(None).map(|test| format!(", like {}", test.id.file())).unwrap_or_default();
        return Err(format!("`file` must be new, and be named and placed as a test file{like}").into());
    }
    let mut patch = project.tree.rewrite(&file, &code).unwrap_or_default();
    if !edits.is_empty() {
        patch = patch.then(&toolbox.redacted.patch(TextEdit::changes(&edits))?);
    }
    let run = project.run(&project.request(&project.tree.with(&patch), &[TestId::new(file.as_str())]))?;
    if run.results.is_empty() {
        return Err("the runner finds no test in it".to_owned().into());
    }
    let with = |status| run.results.values().filter(|test| test.status == status).count();
    let mut lines = vec![format!(
        "Of {}, {} passed and {} failed.",
        count(run.results.len(), "test"),
        with(Status::Passed),
        with(Status::Failed)
    )];
    for test in run.failures().take(MAX_FAILURES).map(failure) {
        let message = brief(&toolbox.redacted.mask.apply(&test.message), MESSAGE_WIDTH);
        lines.push(format!("- {} fails at {}: {message}", test.id.short(), test.location()));
    }
    Ok(lines.join("\n"))
}
