//! Finds a workspace's projects and runs their tests, cold or on a warm worker. It also knows their package managers.
//!
//! Invariant: project code runs only in a sandbox layer, and a verdict comes only from a probe's messages.

mod channel;
mod cold;
mod discover;
mod error;
pub mod install;
mod jvm;
mod launcher;
mod logins;
pub mod manifests;
mod node;
mod pipe;
mod probes;
mod python;
mod repeat;
mod replay;
mod run;
mod runner;
mod services;
mod settings;
mod suite;
mod tally;
mod waits;
mod worker;

pub use error::RunnerError;
pub use replay::{CallEnd, CallResult, Change, Replay, Replayed, ReplayedCall, VersionStatus};
pub use run::{Conditions, Run, RunRequest};
pub use runner::{Launch, Mode, Role};
pub use settings::{RunnerSettings, Service};
pub use suite::Suite;
pub use worker::{Examined, Level, Trial, TrialOutcome, TrialReply, Watch, Worker};
