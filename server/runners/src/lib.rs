//! Finds a workspace's projects and runs their tests, cold or on a warm worker.
//!
//! Invariant: project code runs only in a sandbox layer, and a verdict comes only from a probe's messages.

mod channel;
mod cold;
mod discover;
mod error;
mod jvm;
mod logins;
mod node;
mod pipe;
mod probes;
mod pytest;
mod repeat;
mod replay;
mod run;
mod runner;
mod services;
mod suite;
mod tally;
mod waits;
mod worker;

pub use error::RunnerError;
pub use node::NPM_INSTALL_FLAGS;
pub use replay::{CallEnd, CallResult, Change, Replay, Replayed, ReplayedCall, VersionStatus};
pub use run::{Run, RunRequest};
pub(crate) use runner::{Context, Diagnosis, Runner};
pub use runner::{Launch, Mode, Role, RunnerSettings};
pub use services::Service;
pub use suite::{STEP_LIMIT, Suite};
pub use worker::{Examined, Level, Trial, TrialOutcome, TrialReply, Watch, Worker};
