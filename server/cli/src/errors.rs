//! Puts what went wrong outside a job into a report.

use std::path::Path;

use redgreen_core::Report;
use redgreen_core::words::sentence;
use redgreen_engine::EngineError;

/// The report of a command that ran no job.
pub fn report_of(error: &EngineError) -> Report {
    Report::new(error.outcome(), sentence(&error.to_string()))
}

/// The job has its answer, which stays in the report, but something else that was asked for has failed.
pub fn add_to(report: &mut Report, what: &str, error: &EngineError) {
    report.end(error.outcome(), format!("{what}: {error}. {}", report.reason));
}

pub fn unwritable(out: &Path, error: &std::io::Error) -> EngineError {
    EngineError::BadInput(format!(
        "cannot write to {} ({error}); give --out a folder that you can write",
        out.display()
    ))
}
