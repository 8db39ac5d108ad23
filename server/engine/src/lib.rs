//! The pipeline from a failing test to a proven patch: observe, locate, search, verify, apply.
//!
//! Invariants: only [`verify`] can make a [`VerifiedPatch`], and only [`writer`] writes to the user's tree.
//! Everything is synchronous; a front end runs a [`Job`] on a thread of its own and listens to its events.

mod apply;
mod builds;
mod clean;
mod consult;
mod denial;
mod doctor;
mod error;
mod exhibit;
mod explain;
mod fix;
mod git;
mod history;
mod impact;
mod install;
mod job;
pub mod live;
mod locate;
mod memory;
mod neighbours;
mod observe;
mod pieces;
mod pyproject;
mod remote;
mod reproduce;
mod search;
mod secrets;
mod session;
mod settings;
mod store;
mod tournament;
mod tree;
mod verify;
mod writer;

pub use builds::BuildLog;
pub use consult::Consult;
pub use error::EngineError;
pub use job::{Confirm, Finished, Job, Proposal, Task};
pub use redgreen_models::{Choice, ModelSettings, Provider};
pub use redgreen_sandbox::{Host, Isolation};
pub use remote::{Checkout, Cloned, GitUrl, Login};
pub use reproduce::{BugReport, Fault};
pub use settings::{Overrides, RunMode, Settings, cache_dir};
pub use store::{Journal, PastRun, RunSummary, Store};
pub use verify::VerifiedPatch;

/// Lets this binary stand between a job and its runs or the user's files. Call it first in `main`: in a process that
/// was started for that, it does not return.
pub fn serve_as_helper() {
    writer::serve();
    redgreen_sandbox::serve_as_helper();
}
