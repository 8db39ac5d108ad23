//! The front end for coding agents: the tool server, the stop hook, and the files in which each agent is told of both.
//!
//! Invariant: only a [`SettingsChange`] that its caller writes changes a file of the project.

mod clients;
mod hook;
mod register;
mod server;

pub use clients::Client;
pub use hook::answer_hook;
pub use register::{SettingsChange, registration};
pub use server::serve;
