//! Why a job ended without an answer, and which outcome that is.

use redgreen_core::words::sentence;
use redgreen_core::{Cancelled, DiffError, Outcome, Report};
use redgreen_runners::RunnerError;
use redgreen_sandbox::SandboxError;

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    /// Each of these texts names the cause and the remedy.
    #[error("{0}")]
    BadInput(String),
    #[error("{0}")]
    Setup(String),
    #[error("{0}")]
    Tool(String),
    #[error(transparent)]
    Diff(#[from] DiffError),
    #[error(transparent)]
    Runner(#[from] RunnerError),
}

impl From<SandboxError> for EngineError {
    fn from(error: SandboxError) -> EngineError {
        EngineError::Runner(error.into())
    }
}

impl From<Cancelled> for EngineError {
    fn from(cancelled: Cancelled) -> EngineError {
        EngineError::Runner(cancelled.into())
    }
}

impl EngineError {
    pub fn outcome(&self) -> Outcome {
        use {RunnerError as R, SandboxError as S};
        match self {
            Self::Runner(R::Cancelled(_) | R::Sandbox(S::Cancelled(_))) => Outcome::Cancelled,
            Self::BadInput(_) | Self::Diff(_) | Self::Runner(R::Settings(_)) => Outcome::BadInput,
            Self::Tool(_) | Self::Runner(R::Broken { .. } | R::Channel(_) | R::Sandbox(S::Io { .. })) => {
                Outcome::ToolFailure
            }
            Self::Setup(_) | Self::Runner(_) => Outcome::SetupFailure,
        }
    }

    /// Ends `report` with this error. What the job had found before stays in it.
    pub(crate) fn conclude(&self, report: &mut Report) {
        report.end(self.outcome(), sentence(&self.to_string()));
        report.patch = None;
        if let Self::Runner(RunnerError::Broken { output, .. }) = self {
            report.output = Some(output.clone());
        }
    }
}
