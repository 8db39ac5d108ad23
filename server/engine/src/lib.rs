//! The pipeline from a failing test to a proven patch: observe, locate, search, verify, apply.
//!
//! Invariants: only [`verify`] can make a [`VerifiedPatch`], and only [`apply`] writes to the user's tree.
//! Everything is synchronous; a front end runs a [`Job`] on a thread of its own and listens to its events.

mod apply;
mod builds;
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
mod job;
mod journal;
pub mod live;
mod locate;
mod memory;
mod observe;
mod pieces;
mod remote;
mod reproduce;
mod search;
mod session;
mod settings;
mod store;
mod tournament;
mod tree;
mod verify;

pub use builds::BuildLog;
pub use consult::Consult;
pub use error::EngineError;
pub use job::{Confirm, Finished, Job, Proposal, Task};
pub use journal::Journal;
pub use redgreen_models::{Choice, ModelSettings, Provider};
pub use redgreen_sandbox::{Host, Isolation};
pub use remote::{Checkout, Cloned, GitUrl, Login};
pub use reproduce::{BugReport, Fault};
pub use settings::{Overrides, RunMode, Settings};
pub use store::{PastRun, RunSummary, Store};
pub use verify::VerifiedPatch;
