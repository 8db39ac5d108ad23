//! Reports to GitHub Actions: annotations, the job's summary and the step's outputs.
//!
//! Invariant: while a project's text is printed, the runner takes no commands from the log.

use std::io::Write;
use std::path::Path;

use redgreen_core::RelPath;
use redgreen_engine::{EngineError, Host};
use redgreen_report::{Record, actions, outcome_name};

use crate::{note, write};

/// The word that ends the muting. A project cannot guess it.
pub struct Muted(String);

pub fn mute() -> Result<Muted, EngineError> {
    let word = redgreen_report::secret();
    let word = word.map_err(|error| EngineError::Tool(format!("cannot get random numbers: {error}")))?;
    write(&format!("::stop-commands::{word}\n"));
    Ok(Muted(word))
}

pub fn report(Muted(word): Muted, record: &Record, host: &Host, project: &Path, out: Option<&Path>) {
    let place = || {
        RelPath::below(&Path::new(host.var("GITHUB_WORKSPACE")?).canonicalize().ok()?, &project.canonicalize().ok()?)
    };
    write(&format!("::{word}::\n{}", actions::annotations(record, &place().unwrap_or_default())));

    let patch =
        out.filter(|_| record.report().patch.is_some()).and_then(|out| out.join("candidate.patch").canonicalize().ok());
    let outputs = [
        ("outcome", Some(outcome_name(record.report().outcome))),
        ("patch", patch.map(|patch| patch.display().to_string())),
        ("pull-request", record.report().pull_request.as_ref().map(|pull| pull.url.clone())),
    ];
    let outputs =
        outputs.map(|(name, value)| format!("{name}={}\n", value.filter(|it| !it.contains('\n')).unwrap_or_default()));
    for (name, text) in [("GITHUB_STEP_SUMMARY", record.markdown()), ("GITHUB_OUTPUT", outputs.concat())] {
        let Some(path) = host.var(name) else { continue };
        let file = std::fs::File::options().create(true).append(true).open(path);
        if let Err(error) = file.and_then(|mut file| file.write_all(text.as_bytes())) {
            note(&format!("Cannot write to {name} ({error}); unset it, or point it at a file."));
        }
    }
}
