//! Reports to GitHub Actions: annotations, the job's summary and the step's outputs.
//!
//! Invariant: while a project's text is printed, the runner takes no commands from the log.

use std::io::Write;
use std::path::Path;

use redgreen_core::{RelPath, Report, out_files};
use redgreen_engine::{EngineError, Host};
use redgreen_report::{Record, actions, outcome_name};

use crate::output::{note, write};

/// The word that ends the muting. A project cannot guess it.
pub struct Muted(String);

pub fn mute() -> Result<Muted, EngineError> {
    let word = redgreen_report::random_token();
    let word = word.map_err(|error| EngineError::Tool(format!("cannot get random numbers: {error}")))?;
    write(&format!("::stop-commands::{word}\n"));
    Ok(Muted(word))
}

pub fn report(muted: Muted, record: &Record, host: &Host, project: &Path, out: Option<&Path>) {
    let folder = folder_in_workspace(host, project).unwrap_or_default();
    write(&format!("::{}::\n{}", muted.0, actions::annotations(record, &folder)));
    append(host, "GITHUB_STEP_SUMMARY", &record.markdown());
    append(host, "GITHUB_OUTPUT", &step_outputs(record.report(), out));
}

fn folder_in_workspace(host: &Host, project: &Path) -> Option<RelPath> {
    let workspace = Path::new(host.var("GITHUB_WORKSPACE")?).canonicalize().ok()?;
    RelPath::below(&workspace, &project.canonicalize().ok()?)
}

fn step_outputs(report: &Report, out: Option<&Path>) -> String {
    let mut patch = String::new();
    if report.patch.is_some()
        && let Some(out) = out
        && let Ok(file) = out.join(out_files::PATCH).canonicalize()
    {
        patch = file.display().to_string();
    }
    let pull_request = report.pull_request.as_ref().map(|pull| pull.url.clone()).unwrap_or_default();
    let mut lines = String::new();
    for (name, value) in [("outcome", outcome_name(report.outcome)), ("patch", patch), ("pull-request", pull_request)] {
        // A second line would be read as another output.
        let value = if value.contains('\n') { "" } else { &value };
        lines += &format!("{name}={value}\n");
    }
    lines
}

/// Adds to the file that `variable` names, if it is set.
fn append(host: &Host, variable: &str, text: &str) {
    let Some(path) = host.var(variable) else { return };
    let file = std::fs::File::options().create(true).append(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(text.as_bytes())) {
        note(&format!("Cannot write to {variable} ({error}); unset it, or point it at a file."));
    }
}
