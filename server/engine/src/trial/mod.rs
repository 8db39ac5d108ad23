//! Tries a change on some tests, as quickly as can be trusted.
//!
//! The search, the model, the editor and the proof's warm checks all get their workers and time limits here.
//!
//! Invariant: a trial is a filter, never a proof.

mod changes;
mod costs;
mod guards;
pub(crate) mod limits;
mod pool;
mod repeats;
mod runner;
mod worker;

use redgreen_core::TestResult;
use redgreen_runners::{TrialOutcome, TrialReply};

pub(crate) use self::changes::changes_of;
pub(crate) use self::guards::{GuardMemory, GuardResult, try_guards, within_time};
pub use self::pool::WorkerPool;
pub(crate) use self::repeats::{Repeated, repeat};
pub(crate) use self::runner::{Attempt, TrialMode, TrialRunner};
pub(crate) use self::worker::WarmWorker;

/// Whether a trial has ended in the kind of error that the test had in a cold run.
pub(crate) fn fails_like(reply: &TrialReply, cold: &TestResult) -> bool {
    reply.outcome == TrialOutcome::Failed && reply.kind.as_deref().unwrap_or_default() == cold.kind()
}
