//! Why a request to GitHub came to nothing.

/// Each text names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum GitHubError {
    /// An address that is wrong, or that leads to nothing.
    #[error("{0}")]
    BadInput(String),
    /// The token, a limit or the service stands in the way.
    #[error("{0}")]
    Refused(String),
    /// The request may or may not have had its effect.
    #[error("{0}")]
    Unanswered(String),
    #[error(transparent)]
    Cancelled(#[from] redgreen_core::Cancelled),
}
