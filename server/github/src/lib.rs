//! GitHub's REST API, as far as redgreen needs it: reading an issue, and opening a draft pull request.
//!
//! Invariant: the only request that writes is the one that opens a draft. Nothing here can merge, approve or edit.

mod client;
mod issue;
mod pull;
mod site;
mod trust;

pub use client::GitHub;
pub use issue::IssueText;
pub use pull::Draft;
pub use site::{Issue, Repository, Site};
pub use trust::Asked;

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
