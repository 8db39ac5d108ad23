//! GitHub's REST API, as far as redgreen needs it: reading an issue, and opening a draft pull request.
//!
//! Invariant: the only request that writes is the one that opens a draft. Nothing here can merge, approve or edit.

mod client;
mod error;
mod issue;
mod pull;
mod site;
mod trust;

pub use client::GitHub;
pub use error::GitHubError;
pub use issue::IssueText;
pub use pull::Draft;
pub use site::{Issue, Repository, Site};
pub use trust::Asked;
