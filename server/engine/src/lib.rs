//! The pipeline from a failing test to a proven patch.
//!
//! The modules are layers, listed here from the lowest up, and each imports only those before it.
//!
//! Invariants: only `verify` can make a [`VerifiedPatch`], and only `publish` writes to the user's tree.
//! Everything is synchronous; a front end calls [`run`] on a thread of its own and listens to the job's events.

mod error;

mod settings;

mod request;

mod store;

mod assistants;

mod project;

mod trial;

mod observe;

mod locate;

mod completion;

mod outdated;

mod unsteady;

mod verify;

mod challenge;

mod tools;

mod propose;

mod reproduce;

mod review;

pub mod track;

mod publish;

mod commands;

pub use assistants::{Assistant, Consents, EditorModel, find_assistants, named_assistant, replace_file, write_choice};
pub use commands::{Call, Finished, PlannedCall, Proposal, Task, run, run_tracked, served_tools};
pub use error::EngineError;
pub use project::marks::{LastStop, Mark};
pub use project::secrets::mask;
pub use publish::remote::{Checkout, Cloned, GitUrl, Login};
pub use redgreen_models::{Choice, EditorChat, ModelSettings, Provider};
pub use redgreen_sandbox::{Host, Isolation};
pub use reproduce::{BugReport, Fault};
pub use request::{BuildLog, Confirm, Consult, Job, test_id};
pub use settings::{Overrides, RunMode, Settings, cache_dir, state_dir};
pub use store::{Journal, PastRun, RunSummary, Store, patch_id};
pub use verify::VerifiedPatch;

/// Lets this binary stand between a job and its runs or the user's files. Call it first in `main`: in a process that
/// was started for that, it does not return.
pub fn serve_as_helper() {
    publish::writer::serve();
    propose::model::serve_as_relay();
    redgreen_sandbox::serve_as_helper();
}
